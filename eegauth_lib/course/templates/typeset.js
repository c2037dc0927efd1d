// Replace $...$ and $$...$$ in the prose with SVG, drawn by the MathJax that Bokeh ships.
const { tex2svg } = Bokeh.require("models/text/mathjax/index");
const formula = /(\$\$[^$]+\$\$|\$[^$]+\$)/;

function typeset(source) {
  const tex = source.replaceAll("$", "");
  const drawing = tex2svg(tex, { display: source.startsWith("$$") });
  drawing.setAttribute("role", "math");
  drawing.setAttribute("aria-label", tex);
  return drawing;
}

for (const element of document.querySelectorAll(".prose :not(code, pre, pre *)")) {
  for (const node of [...element.childNodes]) {
    if (node.nodeType === Node.TEXT_NODE) {
      // split() puts what its group captured at the odd positions.
      node.replaceWith(...node.data.split(formula).map((part, i) => (i % 2 ? typeset(part) : part)));
    }
  }
}
