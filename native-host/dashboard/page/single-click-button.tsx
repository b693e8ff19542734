import type { ComponentChildren, Ref, VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';

/** The default double-click interval of Windows and macOS. */
const DOUBLE_CLICK_MS = 500;

interface SingleClickButtonProps {
  type: 'button' | 'submit';
  buttonRef?: Ref<HTMLButtonElement>;
  disabled?: boolean;
  onClick?(): void;
  children: ComponentChildren;
}

/** A primary button that acts once on a double click, a double tap or a held key. */
export function SingleClickButton({ type, buttonRef, disabled, onClick, children }: SingleClickButtonProps): VNode {
  // State alone would be stale for a second click that arrives before the next render.
  const blocked = useRef(false);
  const [showsBlocked, setShowsBlocked] = useState(false);
  const setBlocked = (value: boolean): void => setShowsBlocked((blocked.current = value));
  const handleClick = (event: MouseEvent): void => {
    if (blocked.current || event.detail > 1) event.preventDefault();
    else {
      setBlocked(true);
      setTimeout(setBlocked, DOUBLE_CLICK_MS, false);
      onClick?.();
    }
  };
  return (
    <button
      ref={buttonRef}
      type={type}
      class="primary"
      disabled={disabled}
      // Unlike `disabled`, this keeps the focus on the button.
      aria-disabled={showsBlocked}
      onClick={handleClick}
      onKeyDown={(event) => event.repeat && event.key === 'Enter' && event.preventDefault()}
    >
      {children}
    </button>
  );
}
