// Gives screen readers a name for the controls that Bokeh leaves without one,
// lets a checkbox's words tick it, and lets Enter and Space save a file.
// Each lies in a shadow DOM of its own, which no selector reaches from outside.
if (!window.eegauthNames) {
  const NAMES = [
    ["threshold-slider", ".noUi-handle", "Threshold"],
    ["dropper", "input[type=file]", "Open your own scores"],
    ["recording-dropper", "input[type=file]", "Use a recorded file"],
  ]
  const GROUPS = {view: "View", preset: "Threshold preset", others: "Also compare with"}
  const name = root => {
    for (const host of root.querySelectorAll("*")) {
      const inside = host.shadowRoot
      if (!inside) continue
      for (const [kind, selector, label] of NAMES)
        if (host.classList.contains(kind)) inside.querySelector(selector)?.setAttribute("aria-label", label)
      for (const [kind, label] of Object.entries(GROUPS))
        if (host.classList.contains(kind)) Object.assign(host, {role: "group", ariaLabel: label})
      const [box, words] = ["input", ".bk-label"].map(part => host.classList.contains("bk-Checkbox") && inside.querySelector(part))
      if (box && words) {
        box.ariaLabel = words.textContent
        words.onclick = () => box.click()
      }
      if (host.classList.contains("view"))
        for (const tab of inside.querySelectorAll("button")) tab.ariaCurrent = tab.classList.contains("bk-active")
      const saves = [...host.classList].find(kind => kind.startsWith("save-"))
      if (saves) {
        const what = saves.startsWith("save-plot-") ? "Save plot: " : "Save CSV: "
        inside.querySelector("button")?.setAttribute("aria-label", what + saves.replace(/^save-(plot-)?/, ""))
        // Panel listens only to the link inside the button, which a key does not click.
        host.onclick = event => event.composedPath()[0].querySelector("button > a")?.click()
      }
      if (!host.classList.contains("bk-Figure")) name(inside)
    }
  }
  window.eegauthNames = setInterval(() => name(document), 700)
}
