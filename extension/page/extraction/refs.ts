/**
 * Assigns ids to elements, and detects when a page has recycled one. A list that re-renders in place reuses each Delete
 * button for a different row, so a control's fingerprint includes its own text and its row's. A detail pane does the
 * same with its heading, so the headings that apply to a control are compared too.
 */
import { ReynardError } from '../../../native-host/protocol/errors.ts';
import { getParentOrHost, getRootNode, queryAllInTree } from '../dom/properties.ts';
import { type Heading, Outline } from './headings.ts';

export interface DiscoveredControl {
  element: Element;
  role: string;
  name: string;
}

interface Fingerprint {
  href: string | null;
  row: Element | null;
  ownText: string;
  /** `text` is the row's text. `lead` is its prefix through the first words, which usually identify the row. */
  text: string;
  lead: string;
}

interface ElementRecord extends Fingerprint {
  id: number;
  /** No other control had this name, ignoring digits. */
  hasUniqueName: boolean;
  /** No other row with such a control had the same `lead`. */
  hasUniqueLead: boolean;
  headings: Heading[];
}

const ROW_TEXT_LIMIT = 400;
const ROWS = 'tr,li,article,[role=row],[role=listitem]';

/** As with an editor, the content of these elements does not identify them. */
const MUTABLE_CONTENT_TAGS = new Set(['textarea', 'select', 'body']);
const FRAMES = new Set(['iframe', 'frame']);
/** The name of a pager or a stepper, which is expected to change the heading's text. */
const STEPPER_NAME = /^\s*(?:(?:next|prev|previous|increment|decrement|increase|decrease)\b|[-+−<>‹›«»←→]+\d*\s*$)/i;

const recordsByElement = new WeakMap<Element, ElementRecord>();
const elementsById = new Map<number, WeakRef<Element>>();
/** Each field's value before and after the agent typed into it. That change does not indicate recycling. */
export const typedValues = new WeakMap<Element, { before: string; after?: string }>();
let lastId = 0;
let pruneThreshold = 10_000;

const maskDigits = (text: string): string => text.replace(/\d+/g, '#');

/** The ids of the controls of one read. `isFullSnapshot` means that the agent receives the current state of all. */
export function assignIds(controls: DiscoveredControl[], isFullSnapshot: boolean): number[] {
  const ids = new Array<number>(controls.length);
  const outline = new Outline();
  for (const group of Map.groupBy(controls.keys(), (index) =>
    getGroupKey(controls[index] as DiscoveredControl),
  ).values()) {
    const similarElements = group.map((index) => (controls[index] as DiscoveredControl).element);
    const fingerprints = similarElements.map((element, groupIndex) =>
      computeFingerprint(element, similarElements[groupIndex - 1], similarElements[groupIndex + 1]),
    );
    const rowsByLead = group.length > 1 ? Map.groupBy(fingerprints, ({ lead }) => lead) : undefined;
    fingerprints.forEach((current, groupIndex) => {
      const hasUniqueLead = !rowsByLead || rowsByLead.get(current.lead)?.length === 1;
      ids[group[groupIndex] as number] = recordElement(
        similarElements[groupIndex] as Element,
        current,
        !rowsByLead,
        hasUniqueLead,
        isFullSnapshot,
        outline,
      );
    });
  }
  if (elementsById.size > pruneThreshold) {
    for (const [id, element] of elementsById) if (!element.deref()) elementsById.delete(id);
    pruneThreshold = Math.max(10_000, elementsById.size * 2);
  }
  return ids;
}

/** The id of an element that matched a selector, or of a frame element. */
export function idOf(element: Element): number {
  const before = recordsByElement.get(element);
  return recordElement(
    element,
    computeFingerprint(element),
    before?.hasUniqueName ?? true,
    before?.hasUniqueLead ?? true,
    false,
    new Outline(),
  );
}

export function isRecycled(element: Element): boolean {
  const before = recordsByElement.get(element);
  return (
    !before ||
    !isSameElement(before, computeFingerprint(element), false) ||
    hasOtherHeading(element, before, new Outline())
  );
}

/** Returns the element with `id`. Callers that only read it set `checkRecycled` to false. */
export function resolveElement(id: number, checkRecycled = true): Element {
  const element = elementsById.get(id)?.deref();
  if (!element?.isConnected) throw new ReynardError('stale-ref', 'the element is no longer on the page');
  if (checkRecycled && isRecycled(element))
    throw new ReynardError('stale-ref', 'the page has reused the element for other content');
  return element;
}

function recordElement(
  element: Element,
  current: Fingerprint,
  hasUniqueName: boolean,
  hasUniqueLead: boolean,
  isFullSnapshot: boolean,
  outline: Outline,
): number {
  const before = recordsByElement.get(element);
  const same =
    before &&
    isSameElement(
      before,
      before.row === current.row ? current : createFingerprint(element, before.row, current.href),
      isFullSnapshot,
    ) &&
    !hasOtherHeading(element, before, outline);
  const id = same ? before.id : ++lastId;
  if (!same) {
    if (before) elementsById.delete(before.id);
    elementsById.set(id, new WeakRef(element));
  }
  const isBound = !current.href && !FRAMES.has(element.localName) && !STEPPER_NAME.test(current.ownText);
  let headings = isBound ? outline.getHeadings(element) : [];
  // A heading that is absent while the next record loads is still compared with its successor.
  if (same)
    headings = headings.concat(before.headings.filter((old) => !headings.some(({ level }) => level === old.level)));
  const { row, href, ownText, text, lead } = current;
  recordsByElement.set(element, {
    id,
    row,
    hasUniqueName,
    hasUniqueLead,
    href,
    ownText,
    text,
    lead,
    headings,
  });
  return id;
}

/** Whether a heading that applies to `element` has changed, other than by echoing typed text. */
function hasOtherHeading(element: Element, { headings }: ElementRecord, outline: Outline): boolean {
  if (!headings.length || getTypedText(element)) return false;
  return headings.some((heading) => {
    const text = outline.getReplacementText(heading);
    return text !== undefined && !isRenamed(heading, text, outline);
  });
}

/** Whether `text` is `heading` with the edit of a field under it applied, as a live preview of a record's name is. */
function isRenamed(heading: Heading, text: string, outline: Outline): boolean {
  if (!heading.element.isConnected) return false;
  const fields = queryAllInTree(getRootNode(heading.element), 'input:not([type=search]),textarea');
  return [...fields].some((field) => {
    const [before, after] = [typedValues.get(field)?.before, getTypedText(field)];
    if (!before || !after || heading.text.replace(before, () => after) !== text) return false;
    return outline.getHeadings(field).some(({ element }) => element === heading.element);
  });
}

/** The text that was typed into `field`, if it still holds that. */
function getTypedText(field: Element): string | undefined {
  const record = typedValues.get(field);
  const { value } = field as HTMLInputElement;
  return record && (record.after ?? value) === value ? value : undefined;
}

function isSameElement(before: ElementRecord, current: Fingerprint, isFullSnapshot: boolean): boolean {
  if (before.href !== current.href) return false;
  const sameRow = before.hasUniqueLead && before.lead === current.lead;
  if (isFullSnapshot && (before.row ? sameRow : before.hasUniqueName)) return true;
  // The digits of a counter, a price or a clock may change without changing the element's identity.
  const allowsDigitChanges = before.hasUniqueName || (before.row !== null && sameRow);
  if (
    before.ownText !== current.ownText &&
    !(allowsDigitChanges && maskDigits(before.ownText) === maskDigits(current.ownText))
  )
    return false;
  if (!before.row || before.text === current.text) return true;
  const [previousText, currentText] = [maskDigits(before.text), maskDigits(current.text)];
  // A message may also be added or removed at the end of the row.
  return sameRow && (previousText.startsWith(currentText) || currentText.startsWith(previousText));
}

function getGroupKey({ role, name }: DiscoveredControl): string {
  return role + maskDigits(name);
}

/** A link with a real destination is identified by its `href`. */
function getLinkDestination(element: Element): string | null {
  const href = element.localName === 'a' ? element.getAttribute('href') : null;
  return href && !/^(#!?$|javascript:)/.test(href) ? href : null;
}

/** The largest subtree that contains `element` but neither `previous` nor `next`, its same-named neighbours. */
function findRow(element: Element, previous?: Element, next?: Element): Element | null {
  const before = recordsByElement.get(element)?.row;
  if (before?.contains(element)) return before;
  if (!previous && !next) return element.closest(ROWS);
  let row = element;
  for (;;) {
    const parent = getParentOrHost(row);
    if (!parent || containsElement(parent, previous) || containsElement(parent, next)) break;
    row = parent;
  }
  // Two similar controls in one row are distinguished by name, and share that row.
  const closestRow = element.closest(ROWS);
  return closestRow?.contains(row) ? closestRow : row;
}

function containsElement(parent: Element, element: Element | undefined): boolean {
  for (let descendant = element; descendant; descendant = (descendant.getRootNode() as ShadowRoot).host)
    if (parent.contains(descendant)) return true;
  return false;
}

/** `previous` and `next` are the adjacent controls with the same role and name. */
function computeFingerprint(element: Element, previous?: Element, next?: Element): Fingerprint {
  const href = getLinkDestination(element);
  return createFingerprint(element, href ? null : findRow(element, previous, next), href);
}

function createFingerprint(element: Element, row: Element | null, href: string | null): Fingerprint {
  const hasMutableContent =
    !href && (MUTABLE_CONTENT_TAGS.has(element.localName) || (element as HTMLElement).isContentEditable);
  const content = hasMutableContent ? '' : (element.textContent ?? '').slice(0, ROW_TEXT_LIMIT);
  const ownText = `${element.getAttribute('aria-label') ?? ''}${element.getAttribute('name') ?? ''}${content}`;
  if (!row || row === element) return { href, row, ownText, text: '', lead: row ? ownText : '' };
  const scope = row.shadowRoot?.contains(element) ? row.shadowRoot : row;
  const text = (scope.textContent ?? '').slice(0, ROW_TEXT_LIMIT);
  const values = scope.querySelector('input') ? getRowFieldValue(scope) : '';
  return { href, row, ownText, text: values + text, lead: values + getRowLead(scope, element) };
}

function getRowLead(row: Node, control: Element): string {
  const texts = document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
  let lead = '';
  for (
    let node = texts.nextNode() as Text | null;
    node && lead.length < ROW_TEXT_LIMIT;
    node = texts.nextNode() as Text | null
  ) {
    if (control.contains(node)) continue;
    const { data } = node;
    lead += data;
    if (/\p{L}/u.test(data)) break;
  }
  return lead;
}

/** In an editable list, the first text field identifies the row. Numeric values are quantities, and are ignored. */
function getRowFieldValue(row: ParentNode): string {
  const input = row.querySelector<HTMLInputElement>('input:not([type]),input[type=text],input[type=email]');
  if (!input) return '';
  const typedRecord = typedValues.get(input);
  const value = typedRecord && (typedRecord.after ?? input.value) === input.value ? typedRecord.before : input.value;
  return /\p{L}/u.test(value) ? value : '';
}
