/** The period between filling a form and its submission, whose `submit` event gets `agentInvoked` and `respondWith`. */
import { getElementAttribute, getRootNode } from '../page/dom/properties.ts';
import type { RunResult } from './discovered-tool.ts';
import { awaitPageValue, exportToPage, waiveXrays } from './realm.ts';

export interface FormActivation {
  /** False once the form has been submitted, reset or declared differently. */
  isActive(): boolean;
  /** Set by the submission: the argument of `respondWith`, or `submitted` if the page did not call it. */
  result?: Promise<RunResult>;
  deactivate(): void;
}

const activations = new WeakMap<HTMLFormElement, FormActivation>();

/** Replaces any earlier activation of `form`. `onResponse` is called when the page calls `respondWith`. */
export function activateForm(
  form: HTMLFormElement,
  onResponse: (response: Promise<RunResult>) => void,
): FormActivation {
  activations.get(form)?.deactivate();
  const root = getRootNode(form);
  const target = root === document ? window : root;
  const getDeclaration = (): string =>
    `${getElementAttribute(form, 'toolname')} ${getElementAttribute(form, 'tooldescription')}`;
  const declaration = getDeclaration();
  let active = true;

  const onReset = (event: Event): void => {
    if (event.target === form) activation.deactivate();
  };
  const onSubmit = (event: Event): void => {
    if (event.target !== form || !activation.isActive()) return;
    activation.deactivate();
    activation.result = Promise.resolve({ kind: 'submitted' });
    const respondWith = exportToPage((response: unknown) => {
      activation.result = awaitPageValue(waiveXrays(response));
      onResponse(activation.result);
    });
    Object.defineProperty(waiveXrays(event), 'agentInvoked', { value: true });
    Object.defineProperty(waiveXrays(event), 'respondWith', { value: respondWith });
  };
  const activation: FormActivation = {
    isActive: () => active && getDeclaration() === declaration,
    deactivate() {
      active = false;
      target.removeEventListener('submit', onSubmit, true);
      target.removeEventListener('reset', onReset, true);
    },
  };
  target.addEventListener('submit', onSubmit, true);
  target.addEventListener('reset', onReset, true);
  activations.set(form, activation);
  return activation;
}
