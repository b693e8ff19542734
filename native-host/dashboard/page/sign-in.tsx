/** Replaces the browser's HTTP authentication prompt. */
import type { VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { Challenge, Gesture } from '../live/messages.ts';

interface SignInDialogProps extends Challenge {
  send(gesture: Gesture): void;
  onCancel(): void;
}

export function SignInDialog({ origin, rejected, send, onCancel }: SignInDialogProps): VNode {
  const form = useRef<HTMLFormElement>(null);
  useLayoutEffect(() => form.current?.querySelector('input')?.focus(), []);
  const handleSubmit = (event: Event): void => {
    event.preventDefault();
    const fields = new FormData(event.currentTarget as HTMLFormElement);
    send({
      type: 'signIn',
      origin,
      username: String(fields.get('username')),
      password: String(fields.get('password')),
    });
  };
  return (
    <div class="page-dialog">
      <form ref={form} class="card" aria-label="HTTP authentication" autocomplete="off" onSubmit={handleSubmit}>
        <h2>Sign in to {origin}</h2>
        {rejected && (
          <p role="alert" class="error">
            The site did not accept the user name and password.
          </p>
        )}
        <label class="field">
          User name
          <input name="username" autocapitalize="off" spellcheck={false} />
        </label>
        <label class="field">
          Password
          <input name="password" type="password" />
        </label>
        <div class="actions">
          <button type="submit" class="primary">
            Sign in
          </button>
          <button type="button" onClick={onCancel}>
            Cancel
          </button>
        </div>
      </form>
    </div>
  );
}
