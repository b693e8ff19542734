/** Fields that received a secret. Whatever their value, reads return the secret's label and captures mask them. */
import type { PageMethods } from '../../../native-host/protocol/page.ts';
import { collectRoots, isVisible } from '../dom/tree.ts';

const FIELDS = 'input:not([type=hidden],[type=checkbox],[type=radio]),textarea';
/** A uniform grey box. An animation changes no attribute, so it triggers no `MutationObserver` of the page. */
const COVER = { filter: 'contrast(0)', boxShadow: 'inset 0 0 0 9999px gray' };
/** In case the host never removes the covers. */
const COVER_TIMEOUT_MS = 60_000;

const labels = new WeakMap<Element, string>();
let hasLabels = false;
let listedElements: Element[] = [];
let covers: Animation[] = [];

export function getSecretLabel(element: Element): string | undefined {
  return hasLabels ? labels.get(element) : undefined;
}

export function clearSecretLabel(element: Element): void {
  labels.delete(element);
}

function listFields(): HTMLInputElement[] {
  return collectRoots().flatMap((root) => [...root.querySelectorAll<HTMLInputElement>(FIELDS)]);
}

/** Labels `field`, runs `insert`, and labels other fields that received part of `secret`, such as per-digit inputs. */
export function insertSecret(field: Element, secret: string, label: string, insert: () => void): void {
  hasLabels = true;
  labels.set(field, label);
  const valuesBefore = new Map(listFields().map((other) => [other, other.value]));
  const labelRecipients = (): void => {
    for (const [other, before] of valuesBefore)
      if (other.value && other.value !== before && secret.toLowerCase().includes(other.value.toLowerCase()))
        labels.set(other, label);
  };
  insert();
  labelRecipients();
  // Frameworks distribute the text when they next render.
  setTimeout(labelRecipients);
  requestAnimationFrame(labelRecipients);
}

/** The elements under `roots` that hold a secret. */
export function listSecretFields(roots: ParentNode[]): Element[] {
  if (!hasLabels) return [];
  return roots.flatMap((root) => [...root.querySelectorAll(`${FIELDS},[contenteditable]`)]).filter(getSecretLabel);
}

function getShownText(element: Element): string {
  if (element.matches(FIELDS))
    return (element as HTMLInputElement).type === 'password' ? '' : (element as HTMLInputElement).value;
  // With the text of its inline children, in which a page may group a number.
  const isLeafBlock = !element.querySelector(':scope > * > *,:scope > :is(div,p,li,tr,td,section,script,style,input)');
  return isLeafBlock
    ? (element.textContent ?? '').trim()
    : [...element.childNodes]
        .map((node) => (node instanceof Text ? node.data : ' '))
        .join('')
        .trim();
}

export const secretFieldMethods: Pick<PageMethods, 'listShownTexts' | 'coverSecrets' | 'uncoverSecrets'> = {
  listShownTexts() {
    listedElements = collectRoots()
      .flatMap((root) => [...root.querySelectorAll('*')])
      .filter((element) => getShownText(element) && isVisible(element));
    return listedElements.map(getShownText);
  },

  coverSecrets({ indices }) {
    const echoes = indices.flatMap((index) => listedElements[index] ?? []);
    const fields = listSecretFields(collectRoots()).filter(
      (field) => !field.matches('[type=password]') && (getShownText(field) || field.textContent),
    );
    const elements = new Set([...fields, ...echoes]);
    listedElements = [];
    covers.push(...[...elements].map((element) => element.animate([COVER, COVER], COVER_TIMEOUT_MS)));
    return elements.size;
  },

  uncoverSecrets() {
    for (const cover of covers) cover.cancel();
    covers = [];
  },
};
