import type { VNode } from 'preact';
import { useId } from 'preact/hooks';
import { type Field, formatValueLabel } from '../webmcp/schema-form.ts';

/** One argument of a site's tool, in the dashboard's tester and the extension's panel. */
export function Argument({
  field: { name, description, required, kind, choices, choiceTitles, initial },
}: {
  field: Field;
}): VNode {
  const id = useId();
  const commonProps = { id, name: 'argument', required, 'aria-describedby': `${id}-hint` };
  const hint = [required && 'Required.', kind === 'json' && 'JSON.', description].filter(Boolean).join(' ');
  return (
    <div class="field">
      <label for={id}>{name}</label>
      {kind === 'choice' ? (
        <select {...commonProps}>
          <option value="">{initial ? `Default (${initial})` : 'Not given'}</option>
          {choices.map((choice, index) => (
            <option key={index} value={index}>
              {choiceTitles?.[index] ?? formatValueLabel(choice)}
            </option>
          ))}
        </select>
      ) : kind === 'json' ? (
        <textarea {...commonProps} rows={2} spellcheck={false} placeholder={initial} />
      ) : kind === 'text' ? (
        <input {...commonProps} autocomplete="off" placeholder={initial} />
      ) : (
        <input {...commonProps} type="number" step={kind === 'integer' ? 1 : 'any'} placeholder={initial} />
      )}
      <p id={`${id}-hint`} class="muted">
        {hint}
      </p>
    </div>
  );
}
