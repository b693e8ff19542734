/** Records native tool registrations, since the browser drops `outputSchema` and some annotations, and hides errors. */
import { copyDefinition } from '../../sitekit/definition.ts';
import { recordRejection } from '../../sitekit/rejections.ts';
import type { MainWorldObject } from './realm.ts';

export interface Recording {
  context: object;
  tools: Map<string, MainWorldObject>;
}

type Register = (tool: MainWorldObject, options?: { signal?: AbortSignal }) => Promise<void>;

/** Must run before the page's scripts, or the recording would be incomplete. */
export function recordRegistrations(context: object): Recording {
  const tools = new Map<string, MainWorldObject>();
  const prototype: { registerTool: Register } = Object.getPrototypeOf(context);
  prototype.registerTool = new Proxy(prototype.registerTool, {
    apply(register, self, args: Parameters<Register>) {
      const [tool, options] = args;
      const registered = Promise.resolve(Reflect.apply(register, self, args)).catch((error) => {
        throw options?.signal?.aborted ? error : recordRejection(tool?.name, error);
      });
      const name = String(tool?.name);
      if (self !== context || !tool || tools.has(name) || options?.signal?.aborted) return registered;
      const copy: MainWorldObject = Object.assign(copyDefinition(tool as never) as never, { name });
      const removeRecord = (): unknown => tools.get(name) === copy && tools.delete(name);
      tools.set(name, copy);
      options?.signal?.addEventListener?.('abort', removeRecord);
      return registered.catch((error) => {
        removeRecord();
        throw error;
      });
    },
  });
  return { context, tools };
}
