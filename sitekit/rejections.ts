/** Records rejected registrations on the window, where the readiness check finds them even if the page caught the error. */

export const REJECTIONS_KEY: unique symbol = Symbol.for('webmcp.rejections');
const MAX_REJECTIONS = 50;

/** Returns `error`, for the caller to throw. */
export function recordRejection(toolName: unknown, error: unknown): unknown {
  const holder = globalThis as { [REJECTIONS_KEY]?: object[] };
  const rejections = (holder[REJECTIONS_KEY] ??= []);
  const name = typeof toolName === 'string' ? toolName : '';
  if (rejections.length < MAX_REJECTIONS) rejections.push({ name, message: String(Object(error).message ?? error) });
  return error;
}
