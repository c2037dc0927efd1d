// JupyterLab ignores keys that are pressed in a plot's controls. Hand it those that save and run.
if (!window.eegauthShortcuts) {
  window.eegauthShortcuts = true;
  window.addEventListener("keydown", (event) => {
    const isCommand = event.ctrlKey || event.metaKey;
    const isOurs = event.key === "Enter" ? isCommand || event.shiftKey : isCommand && event.key === "s";
    const cell = event.target.closest?.("[data-lm-suppress-shortcuts]")?.closest(".jp-Cell");
    if (isOurs && cell) {
      event.preventDefault();
      event.stopPropagation();
      cell.focus({ preventScroll: true });
      cell.dispatchEvent(new KeyboardEvent("keydown", event));
    }
  }, true);
}
