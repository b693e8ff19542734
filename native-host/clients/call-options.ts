/** Separate from `host-client.ts`, whose types import packages that the SDK's users do not install. */
import type { Answer, Progress } from '../protocol/socket.ts';

export interface CallOptions {
  session?: string;
  /** The base directory for a new session's relative paths. The default is the working directory. */
  workspace?: string;
  /** Also return the typed value. */
  value?: boolean;
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  /** Prompts the user with a yes-or-no question. */
  ask?(question: string): Promise<Answer>;
}
