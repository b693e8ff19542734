/** Stops the first call that would write or change something after its session's logins were lost. */
import type { LoginSource } from '../protocol/socket.ts';
import type { Tool, ToolCall } from './tool.ts';

/** Tools that sign a session in again. Each either needs a tab opened after the loss or changes only the session. */
const SIGN_IN_TOOLS: Record<string, LoginSource> = {
  camofox_open: 'navigation',
  camofox_act: 'input',
  camofox_eval: 'input',
  camofox_cookies: 'input',
};
/** These write nothing that depends on a login. */
const LOGIN_INDEPENDENT_TOOLS = ['camofox_tabs', 'camofox_serve', 'camofox_trace'];

/** Wraps the handler of `tool`. A tool that is neither read-only nor listed above is guarded. */
export function addLoginGuard<Args extends object, Value>(
  { name, annotations, writesTo = '' }: Pick<Tool, 'name' | 'annotations' | 'writesTo'>,
  run: (args: Args, call: ToolCall) => Promise<Value>,
): typeof run {
  if (annotations.readOnlyHint || LOGIN_INDEPENDENT_TOOLS.includes(name)) return run;
  const source = SIGN_IN_TOOLS[name];
  return async (args, call) => {
    const { logins } = call.session;
    if (!source) {
      if (name !== 'camofox_capture' || writesTo in args) logins.throwIfLost();
      return run(args, call);
    }
    try {
      const value = await run(args, call);
      logins.recordSignIn(source);
      return value;
    } catch (error) {
      if (call.mayHaveActed) logins.recordPossibleSignIn(source);
      throw error;
    }
  };
}
