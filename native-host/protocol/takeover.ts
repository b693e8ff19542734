/** The content script's methods for a takeover, during which a user operates the tab through the live view. */

/** The state of a password field before an edit. */
export interface PasswordField {
  /** Identifies the field within its document. */
  id: number;
  value: string;
  selectionStart: number;
  selectionEnd: number;
  /** Negative if the field has no limit. */
  maxLength: number;
}

export interface PickerOption {
  /** The option's index in its `<select>`. */
  index: number;
  label: string;
  /** The label of its `<optgroup>`. */
  group?: string;
  selected: boolean;
  disabled: boolean;
}

export const PICKER_INPUT_TYPES = ['date', 'time', 'datetime-local', 'month', 'week', 'color'] as const;

/** A popup that the browser would draw outside the page, where the live view can neither show nor operate it. */
export type Picker = { label: string } & (
  | { type: 'select'; options: PickerOption[] }
  | { type: (typeof PICKER_INPUT_TYPES)[number]; value: string; min: string; max: string; step: string }
);

export interface FocusState {
  /** Set if a child frame has the focus. `key` is as in `FrameSlot`. */
  frame?: { key?: string | number };
  /** Whether the focused element accepts line breaks. */
  multiline: boolean;
  password?: PasswordField;
  picker?: Picker;
}

export interface TakeoverMethods {
  /** Starts recording password input and intercepting pickers. Idempotent. */
  beginTakeover(): void;
  endTakeover(): void;
  getFocusState(): FocusState;
  /** Returns the values that password fields had after each edit since the previous call. */
  takePasswordValues(): string[];
  /** Returns the document's text, including that of shadow roots. */
  getTextContent(): string;
  /** Inserts `text` into the focused element without key events. Returns false if that is not editable. */
  pasteText(params: { text: string }): boolean;
  /** Closes the open picker. `value` is an option's index or an input's value; without it the field is unchanged. */
  closePicker(params: { value?: string }): void;
}
