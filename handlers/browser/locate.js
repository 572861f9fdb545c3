// Scrolls the first visible match into the window, and returns its middle.
function locate(roots, selector) {
  let all;
  try {
    all = roots.flatMap(root => [...root.querySelectorAll(selector)]);
  } catch {
    return {Fault: "is not a CSS selector"};
  }
  const element = all.find(e => e.getClientRects().length > 0);
  if (!element) return {Fault: all.length ? "matches only hidden elements" : "matches no element"};
  element.scrollIntoView({block: "center", inline: "center", behavior: "instant"});
  const box = element.getClientRects()[0];
  return {X: box.x + box.width / 2, Y: box.y + box.height / 2};
}
