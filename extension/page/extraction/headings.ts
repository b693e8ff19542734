/** Finds the headings that apply to a control. In a detail pane, they identify the record that the control acts on. */
import {
  getElementAttribute,
  getFirstChild,
  getLocalName,
  getNextSibling,
  getNodeType,
  getParentOrHost,
  getRootNode,
  matches,
  queryAllInTree,
} from '../dom/properties.ts';
import { isVisible } from '../dom/tree.ts';

export interface Heading {
  element: Element;
  level: number;
  text: string;
  /** Innermost first. They locate the heading's replacement once it has been removed. */
  ancestors: Element[];
}

const HEADINGS = 'h1,h2,h3,h4,h5,h6,[role=heading],legend';
const LEGEND_LEVEL = 7;
/** A heading inside one of these does not apply outside it. */
const SECTIONS =
  'section,article,aside,nav,main,footer,dialog,form,fieldset,details,li,tr,[role=region],[role=article],[role=complementary],[role=navigation],[role=main],[role$=dialog],[role=alert],[role=status],[role=tabpanel],[role=listitem],[role=row]';
const HEADING_WRAPPERS = 'header,hgroup';
const BUTTONS = 'button,[role=button]';
const MAX_TEXT_LENGTH = 400;
/** Quantities, which identify nothing: "(3)", "3 items", "12:30", "$5", "40%". Also an editor's unsaved indicator. */
const VOLATILE_TEXT =
  /\(\d+\+?\)|(?<![#\p{L}\d] ?)\d[\d,.]* \p{Ll}+|\d+(?::\d\d)+|\p{Sc} ?\d[\d,.]*|\d[\d,.]* ?[%\p{Sc}]|[*•]/gu;

/** A heading index for one traversal. It is computed on demand, and is invalid once the DOM changes. */
export class Outline {
  readonly #indexedTrees = new Set<Node>();
  /** The headings that apply to each child of an element that contains a heading, outermost first. */
  readonly #headingsByElement = new Map<Element, Heading[]>();
  readonly #replacements = new Map<Heading, string | undefined>();

  getHeadings(element: Element): Heading[] {
    const tree = getRootNode(element);
    if (!this.#indexedTrees.has(tree)) this.#indexTree(tree);
    const host = tree instanceof ShadowRoot ? tree.host : null;
    let headings: Heading[] | undefined;
    for (
      let ancestor: Element | null = element;
      ancestor && ancestor !== host && !headings;
      ancestor = getParentOrHost(ancestor)
    )
      headings = this.#headingsByElement.get(ancestor);
    return host ? [...this.getHeadings(host), ...(headings ?? [])] : (headings ?? []);
  }

  /** The text that has replaced `heading`. Undefined if it is unchanged, or was removed without a replacement. */
  getReplacementText(heading: Heading): string | undefined {
    if (!this.#replacements.has(heading)) {
      const texts = findCurrentElements(heading).map(getHeadingText).filter(Boolean);
      const isUnchanged = texts.some((text) => getStableText(text) === getStableText(heading.text));
      this.#replacements.set(heading, isUnchanged ? undefined : texts[0]);
    }
    return this.#replacements.get(heading);
  }

  #indexTree(tree: Document | ShadowRoot): void {
    this.#indexedTrees.add(tree);
    const headings = new Map<Element, Heading>();
    /** For each element that contains headings, the first of them. */
    const containers = new Map<Element, Heading>();
    for (const element of queryAllInTree(tree, HEADINGS)) {
      const text = isVisible(element) && getHeadingText(element);
      if (!text) continue;
      const heading: Heading = { element, level: getLevel(element), text, ancestors: [] };
      headings.set(element, heading);
      for (let ancestor = getParentOrHost(element); ancestor; ancestor = getParentOrHost(ancestor)) {
        heading.ancestors.push(ancestor);
        if (!containers.has(ancestor)) containers.set(ancestor, heading);
      }
    }
    const indexChildren = (parent: Node, inherited: Heading[]): Heading[] => {
      let current = inherited;
      for (let node = getFirstChild(parent); node; node = getNextSibling(node)) {
        if (getNodeType(node) !== Node.ELEMENT_NODE) continue;
        const child = node as Element;
        const [heading, first] = [headings.get(child), containers.get(child)];
        this.#headingsByElement.set(child, current);
        if (heading) current = pushHeading(current, heading);
        else if (first) {
          const isSection = matches(child, SECTIONS);
          // A pane's title also applies to the toolbar above it.
          const last = indexChildren(child, isTitle(first, child) ? pushHeading(current, first) : current);
          if (!isSection) current = last;
        }
      }
      return current;
    };
    if (headings.size) indexChildren(tree, []);
  }
}

/** `heading` ends the scope of headings at its level or deeper. */
function pushHeading(headings: Heading[], heading: Heading): Heading[] {
  return [...headings.filter(({ level }) => level < heading.level), heading];
}

function isTitle({ ancestors }: Heading, container: Element): boolean {
  return (
    getLocalName(container) !== 'body' &&
    ancestors.find((ancestor) => !matches(ancestor, HEADING_WRAPPERS)) === container
  );
}

function getLevel(heading: Element): number {
  const tag = getLocalName(heading);
  return tag === 'legend' ? LEGEND_LEVEL : Number(getElementAttribute(heading, 'aria-level') ?? tag[1]) || 2;
}

/** Excludes the labels of buttons in `heading`, such as "Follow", which change independently of the title. */
function getHeadingText(heading: Element): string {
  const text = heading.textContent;
  let title = text;
  for (const button of heading.querySelectorAll(BUTTONS)) title = title.replace(button.textContent, '');
  return (title.trim() || text.trim()).replace(/\s+/g, ' ').slice(0, MAX_TEXT_LENGTH);
}

function getStableText(text: string): string {
  return text.replace(VOLATILE_TEXT, '').trim();
}

/** Returns `element` if it is visible, or else the headings of that `level` in its nearest remaining ancestor. */
function findCurrentElements({ element, level, ancestors }: Heading): Element[] {
  if (element.isConnected && isVisible(element)) return [element];
  const container = ancestors.find((ancestor) => ancestor.isConnected && isVisible(ancestor));
  const candidates = [container, container?.shadowRoot].flatMap((root) => [
    ...(root?.querySelectorAll(HEADINGS) ?? []),
  ]);
  return candidates.filter((candidate) => getLevel(candidate) === level && isVisible(candidate));
}
