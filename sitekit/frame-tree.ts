/** Access to the other windows of the frame tree, for the polyfills. */

export function isSameOrigin(target: Window): boolean {
  try {
    return target.origin === origin;
  } catch {
    return false;
  }
}

/** Every window at or below `root` that this one can script, in tree order. */
export function getSameOriginWindows(root: Window = top ?? window): Window[] {
  const children: Window[] = [];
  // A page's global variable can replace `length`, and a cross-origin window throws for an index out of range.
  try {
    for (let child = root[0]; child; child = root[children.length]) children.push(child);
  } catch {}
  return [...(isSameOrigin(root) ? [root] : []), ...children.flatMap((child) => getSameOriginWindows(child))];
}
