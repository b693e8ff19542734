/** Typed RPC between the host, the background script, content scripts and views. No zod: content scripts load it. */
import { createPageChangedError, ReynardError } from '../protocol/errors.ts';
import type { RpcResponse } from '../protocol/extension.ts';

type MethodTable<Methods> = { [M in keyof Methods]: (...args: never[]) => unknown };

/** The client's view of `Methods`. Each method takes at most one parameter. */
export type RpcCaller<Methods extends MethodTable<Methods>> = <M extends keyof Methods>(
  method: M,
  ...params: Parameters<Methods[M]>
) => Promise<Awaited<ReturnType<Methods[M]>>>;

/** The server's implementation of `Methods`. Each handler receives `Context` after the request's parameter. */
export type RpcHandlers<Methods extends MethodTable<Methods>, Context extends unknown[] = []> = {
  [M in keyof Methods]: (
    params: Parameters<Methods[M]>[0],
    ...context: Context
  ) => ReturnType<Methods[M]> | Promise<ReturnType<Methods[M]>>;
};

/** Runs `handler` and serializes its result or error. `wrapError` converts an error that is not a `ReynardError`. */
export async function createResponse(
  handler: () => unknown,
  wrapError: (error: unknown) => ReynardError,
): Promise<RpcResponse> {
  try {
    return { result: await handler() };
  } catch (error) {
    const { code, message } = error instanceof ReynardError ? error : wrapError(error);
    return { error: { code, message } };
  }
}

/** The inverse of `createResponse`: returns the result, or throws the error. */
export function unwrapResponse({ result, error }: RpcResponse): unknown {
  if (error) throw new ReynardError(error.code, error.message);
  return result;
}

/** Correlates requests and responses by id. Ids increase, and are never reused. */
export class RpcClient<Metadata = void> {
  readonly #pending = new Map<number, PromiseWithResolvers<RpcResponse> & { metadata?: Metadata }>();
  #lastId = 0;

  /** `send` transmits the request with `id`, and returns the metadata that `getPendingRequests` lists for it. */
  async request(send: (id: number) => Metadata): Promise<unknown> {
    const id = ++this.#lastId;
    const request = Promise.withResolvers<RpcResponse>();
    this.#pending.set(id, request);
    try {
      Object.assign(request, { metadata: send(id) });
    } catch (error) {
      this.#pending.delete(id);
      throw error;
    }
    return unwrapResponse(await request.promise);
  }

  /** Settles request `id`. A response to an unknown or settled request is ignored. */
  receive(id: number, response: RpcResponse): void {
    this.#pending.get(id)?.resolve(response);
    this.#pending.delete(id);
  }

  /** Rejects request `id` with `page-changed`, if it is pending. */
  abort(id: number): void {
    this.receive(id, { error: createPageChangedError() });
  }

  getPendingRequests(): [id: number, metadata: Metadata][] {
    return Array.from(this.#pending, ([id, { metadata }]) => [id, metadata as Metadata]);
  }
}
