// Lists a document and the open shadow roots in it.
function rootsIn(root) {
  return [root, ...[...root.querySelectorAll("*")].flatMap(e => e.shadowRoot ? rootsIn(e.shadowRoot) : [])];
}
