/** A label on a shared page, since Firefox shows no infobar. It is a user style sheet, so the DOM is unchanged. */
import browser from 'webextension-polyfill';

const DECLARATIONS = [
  'all: initial',
  'content: "Reynard: shared with an agent"',
  'position: fixed',
  'top: 0',
  'left: 50%',
  'translate: -50%',
  'z-index: 2147483647',
  'padding: 2px 12px 4px',
  'border-radius: 0 0 8px 8px',
  'background: #b8430b',
  'color: #fff',
  'font: 600 12px/1.4 system-ui, sans-serif',
  'white-space: nowrap',
  'pointer-events: none',
];
const STYLE_SHEET = `@media screen { :root::after { ${DECLARATIONS.map((declaration) => `${declaration} !important;`).join(' ')} } }`;

export class SharingIndicator {
  readonly #tabId: number;
  #pendingUpdate: Promise<unknown> = Promise.resolve();

  constructor(tabId: number) {
    this.#tabId = tabId;
  }

  /** Applies to the tab's current document. Updates run in call order. Never rejects: the tab may have closed. */
  setVisible(visible: boolean): Promise<unknown> {
    const injection = { target: { tabId: this.#tabId }, css: STYLE_SHEET, origin: 'USER' as const };
    this.#pendingUpdate = this.#pendingUpdate.then(async () => {
      await browser.scripting.removeCSS(injection).catch(() => {});
      if (visible) await browser.scripting.insertCSS(injection).catch(() => {});
    });
    return this.#pendingUpdate;
  }
}
