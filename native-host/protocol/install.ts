/** The messages between `reynard install camoufox` and its worker process. */
import type { ErrorCode } from './errors.ts';
import type { LaunchSettings } from './settings.ts';
import type { Progress } from './socket.ts';

export interface InstallRequest {
  settings: LaunchSettings;
  force: boolean;
}

export interface InstallEvent {
  progress?: Progress;
  /** `missing` has a line for each extra that could not be fetched. */
  done?: { executable: string; fetched: boolean; missing: string[] };
  failed?: { code: ErrorCode; message: string };
}
