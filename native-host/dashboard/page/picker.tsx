/** Replaces the browser's popup of a `<select>`, date or color field, which the screenshot does not include. */
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Picker, PickerOption } from '../../protocol/takeover.ts';

interface PickerDialogProps {
  picker: Picker;
  /** `value` is undefined if the user cancelled. */
  onClose(value?: string): void;
}

export function PickerDialog({ picker, onClose }: PickerDialogProps): VNode {
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => {
    const findElement = (selector: string) => form.current?.querySelector<HTMLElement>(selector);
    (findElement('[aria-selected=true]:enabled') ?? findElement('input, button:enabled'))?.focus();
  }, []);
  const handleSubmit = (event: Event): void => {
    event.preventDefault();
    onClose(form.current?.querySelector('input')?.value);
  };
  const cancelOnEscape = (event: KeyboardEvent): void => {
    if (event.key !== 'Escape') return;
    // The default action would close the whole live view.
    event.preventDefault();
    onClose();
  };
  const title = picker.label || 'Choose a value';
  return (
    <div class="page-dialog">
      <form ref={form} class="card" onSubmit={handleSubmit} onKeyDown={cancelOnEscape}>
        <h2>
          <bdi>{title}</bdi>
        </h2>
        {picker.type === 'select' ? (
          <OptionList label={title} options={picker.options} onPick={onClose} />
        ) : (
          <input
            aria-label={title}
            type={picker.type}
            defaultValue={picker.value}
            min={picker.min}
            max={picker.max}
            step={picker.step}
          />
        )}
        <div class="actions">
          {picker.type !== 'select' && (
            <button type="submit" class="primary">
              OK
            </button>
          )}
          <button type="button" onClick={() => onClose()}>
            Cancel
          </button>
        </div>
      </form>
    </div>
  );
}

interface OptionListProps {
  label: string;
  options: PickerOption[];
  onPick(value: string): void;
}

function OptionList({ label, options, onPick }: OptionListProps): VNode {
  return (
    <div class="options" role="listbox" aria-label={label} onKeyDown={moveOptionFocus}>
      {options.map(({ index, label, group, selected, disabled }, position) => [
        group && group !== options[position - 1]?.group && (
          <bdi key={`group ${index}`} class="muted">
            {group}
          </bdi>
        ),
        <button
          key={index}
          type="button"
          role="option"
          aria-selected={selected}
          disabled={disabled}
          onClick={() => onPick(String(index))}
        >
          {label}
        </button>,
      ])}
    </div>
  );
}

/** Handles the arrow keys, Home and End, and moves to the next option that starts with a typed character. */
function moveOptionFocus(event: KeyboardEvent): void {
  const { key, currentTarget, target } = event;
  const options = [...(currentTarget as HTMLElement).querySelectorAll<HTMLElement>('button:enabled')];
  const index = options.indexOf(target as HTMLElement);
  const startsWithKey = ({ textContent }: HTMLElement): boolean =>
    textContent.toLowerCase().startsWith(key.toLowerCase());
  const next = /^\S$/u.test(key)
    ? [...options.slice(index + 1), ...options].find(startsWithKey)
    : { ArrowDown: options[index + 1], ArrowUp: options[index - 1], Home: options[0], End: options.at(-1) }[key];
  if (!next) return;
  event.preventDefault();
  next.focus();
}
