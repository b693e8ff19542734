/** Declarative form tools. They are read and submitted here, so that they behave the same in every engine. */
import { pause } from '../../native-host/runtime/waiting.ts';
import { MAX_SCHEMA_CHARS } from '../../native-host/runtime/webmcp/site-tools.ts';
import type { DiscoveredTool, RunResult } from './discovered-tool.ts';
import { activateForm, type FormActivation } from './form-activation.ts';
import { type Field, getFormControls, getFormParameters } from './form-fields.ts';
import { fillForm } from './form-filling.ts';
import { dispatchActivation } from './tool-events.ts';

const RENDER_DELAY_MS = 100;
const TOOL_FORM_SELECTOR = 'form[toolname],form[data-webmcp-tool]';

/** `deep` also searches open shadow roots, which requires visiting every element. */
export function discoverFormTools(deep: boolean): DiscoveredTool[] {
  return findToolForms(document, deep).map((form) => {
    const getAttribute = (name: string): string | null => Element.prototype.getAttribute.call(form, name);
    const standardName = getAttribute('toolname');
    const name = standardName ?? getAttribute('data-webmcp-tool') ?? '';
    return {
      name,
      title: getAttribute('tooltitle'),
      description:
        getAttribute('tooldescription') ?? getAttribute('data-webmcp-description') ?? getAttribute('aria-label'),
      inputSchema: serializeSchema(form),
      annotations: {},
      surface: 'form',
      direct: true,
      async run(args, { signal, previousArgs, onLateResponse }) {
        const errors = fillForm(form, name, args, previousArgs);
        if (errors.length) return { kind: 'invalid', message: errors.join('; ') };
        let hasReturned = false;
        const activation = activateForm(form, (response) => hasReturned && onLateResponse(response));
        // A listener may submit or reset the form.
        dispatchActivation(name, signal);
        if (standardName === null || getAttribute('toolautosubmit') !== null)
          return submitForm(form, activation, signal).finally(activation.deactivate);
        if (activation.result) return activation.result;
        if (!activation.isActive()) throw createCancellationError();
        getSubmitButtons(form)[0]?.focus();
        hasReturned = true;
        return { kind: 'filled' };
      },
    };
  });
}

/** A schema above `MAX_SCHEMA_CHARS` would be discarded entirely, so its option labels are removed first. */
function serializeSchema(form: HTMLFormElement): string {
  const parameters = [...getFormParameters(form)];
  const schema = {
    type: 'object',
    properties: Object.fromEntries(parameters.map(([name, { schema }]) => [name, schema])),
    required: parameters.filter(([, { required }]) => required).map(([name]) => name),
  };
  const json = JSON.stringify(schema);
  if (json.length <= MAX_SCHEMA_CHARS) return json;
  return JSON.stringify(schema, (key, value) => (key === 'oneOf' && Array.isArray(value) ? undefined : value));
}

function findToolForms(root: Document | ShadowRoot, deep: boolean): HTMLFormElement[] {
  const forms = Array.from(root.querySelectorAll<HTMLFormElement>(TOOL_FORM_SELECTOR));
  if (!deep) return forms;
  for (const { shadowRoot } of root.querySelectorAll('*'))
    if (shadowRoot instanceof ShadowRoot) forms.push(...findToolForms(shadowRoot, deep));
  return forms;
}

function getSubmitButtons(form: HTMLFormElement): Field[] {
  return getFormControls(form).filter(({ type }) => type === 'submit');
}

function createCancellationError(): Error {
  return new Error('The form was not sent: the page reset it or changed its declaration, which cancels the call');
}

async function submitForm(form: HTMLFormElement, activation: FormActivation, signal: AbortSignal): Promise<RunResult> {
  const getEnabledButton = (): Field | undefined => getSubmitButtons(form).find((each) => !each.matches(':disabled'));
  const isSubmitDisabled = (): boolean => getSubmitButtons(form).length > 0 && !getEnabledButton();
  // A framework enables the button only after it has rendered the new values.
  if (isSubmitDisabled()) await pause(RENDER_DELAY_MS);
  if (signal.aborted) return { kind: 'filled' };
  if (activation.isActive() && !isSubmitDisabled())
    HTMLFormElement.prototype.requestSubmit.call(form, getEnabledButton());
  if (activation.result) return activation.result;
  if (!activation.isActive()) throw createCancellationError();
  const invalid = getFormControls(form).filter((control) => control.willValidate && !control.validity.valid);
  if (!invalid.length)
    throw new Error(
      `The form was filled in but not sent: the page ${isSubmitDisabled() ? 'keeps its button disabled' : 'has replaced it, or forbids sending'}`,
    );
  return { kind: 'invalid', message: invalid.map((field) => `${field.name}: ${field.validationMessage}`).join('; ') };
}
