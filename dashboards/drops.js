// Tells the server that a drop begins, and what it holds, through the hidden box of a DropZone.
if (!window.eegauthDrops) {
  window.eegauthDrops = event => {
    const path = event.composedPath()
    const zone = path.find(node => node.classList?.contains("drop-zone"))
    const files = [...((event.dataTransfer ?? path[0]).files ?? [])]
    if (!zone || !files.length) return
    const sizes = Object.fromEntries(files.map(file => [file.name, file.size]))
    const box = zone.shadowRoot.querySelector(".drop-notes").shadowRoot.querySelector("input")
    box.value = JSON.stringify({time: performance.now(), sizes})
    box.dispatchEvent(new Event("change"))
  }
  for (const type of ["drop", "input"]) addEventListener(type, window.eegauthDrops, true)
}
