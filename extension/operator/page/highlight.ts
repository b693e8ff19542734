/** Highlights the element of a ref. An animation draws the outline, so the page's DOM is unchanged. */

import { getFlatTreeChildren, getInclusiveAncestors } from '../../page/dom/tree.ts';
import { resolveElement } from '../../page/extraction/refs.ts';

/** The outline lies inside the box, since an ancestor with `overflow: hidden` would clip one outside it. */
const OUTLINE_STYLE = { outline: '3px solid #e8590c', outlineOffset: '-2px', boxShadow: '0 0 0 6px #e8590c44' };
/** Removes the outline if the panel closes while a ref is hovered. */
const MAX_DURATION_MS = 30_000;
/** A visually hidden control is usually 0 or 1 px wide. */
const MIN_SIZE_PX = 4;

let animations: Animation[] = [];

export function highlightElement({ id }: { id?: number }): void {
  for (const animation of animations.splice(0)) animation.cancel();
  if (id === undefined) return;
  const targets = findOutlineTargets(resolveElement(id, false));
  targets[0]?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
  // Gecko cannot iterate a list that a content script created, so the keyframes are given by property.
  animations = targets.map((target) =>
    target.animate(OUTLINE_STYLE, { duration: MAX_DURATION_MS, easing: 'step-start' }),
  );
}

/** The elements that render `element`: itself or its content, else its labels, else its nearest rendered ancestor. */
function findOutlineTargets(element: Element): Element[] {
  const labels = Array.from((element as HTMLInputElement).labels ?? []);
  for (const candidates of [
    [element],
    labels,
    ...getInclusiveAncestors(element)
      .slice(1)
      .map((ancestor) => [ancestor]),
  ]) {
    const targets = candidates.flatMap(findRenderedBoxes);
    if (targets.length) return targets;
  }
  return [];
}

function findRenderedBoxes(element: Element): Element[] {
  const { display, clip, clipPath } = getComputedStyle(element);
  const children = Array.from(getFlatTreeChildren(element)).filter((node) => node instanceof Element);
  // An inline element around blocks, such as a card's link, paints no outline in some engines and fragments in others.
  const wrapsBlocks =
    display === 'inline' && children.some((child) => !/^(inline|none)/.test(getComputedStyle(child).display));
  if (display === 'contents' || wrapsBlocks) return children.flatMap(findRenderedBoxes);
  const isClipped = clip.startsWith('rect(0px, 0px, 0px') || /^inset\((50|100)%/.test(clipPath);
  if (isClipped || !element.checkVisibility({ opacityProperty: true, visibilityProperty: true })) return [];
  const { width, height, right, bottom } = element.getBoundingClientRect();
  const isOffPage = right + scrollX <= 0 || bottom + scrollY <= 0;
  if (isOffPage && getComputedStyle(element).position === 'absolute') return [];
  return Math.min(width, height) >= MIN_SIZE_PX ? [element] : children.flatMap(findRenderedBoxes);
}
