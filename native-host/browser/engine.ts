/** The engine interface. Engines differ only in how they are located and launched, and how they load add-ons. */
import type { Browser, BrowserContext, BrowserContextOptions, LaunchOptions } from 'playwright-core';
import type { EngineName, LaunchSettings } from '../protocol/settings.ts';
import type { Progress } from '../protocol/socket.ts';

export interface LaunchContext {
  executable: string;
  settings: LaunchSettings;
  /** A private directory that is removed when the browser exits. */
  dir: string;
  /** This launch's copy of our extension, and the program that the browser must run as its native host. */
  extension: string;
  relay: string;
  /** The operator's add-ons, already validated. */
  addons: string[];
  /** Reports an add-on that the browser rejected. */
  skipAddon(path: string, reason: string): void;
  /** Reports an optional feature that is unavailable in this launch. */
  warn(message: string): void;
  /** Aborts when the launch is cancelled, times out or fails. */
  signal: AbortSignal;
  /** Environment, proxy, timeout and signal handling, in the form of Playwright's launch options. */
  options: LaunchOptions & { env: NodeJS.ProcessEnv };
}

export interface LaunchResult {
  browser: Browser;
  /** The prefix that makes an expression or an init script run in the page's main world. */
  worldPrefix: string;
  /** Resolves to the cause once the browser is unusable while its process runs. Rejects when `signal` aborts. */
  watchForFailure?(signal: AbortSignal): Promise<string>;
  /** Runs for each new context, before its first tab opens. */
  initializeContext?(context: BrowserContext): Promise<void>;
}

export interface Engine {
  name: EngineName;
  family: 'chromium' | 'gecko';
  /** The executable's path, or undefined if the engine is not installed. A configured path is returned unchecked. */
  find(settings: LaunchSettings): string | undefined;
  /** Installation instructions, as a sentence. */
  howToInstall: string;
  /** Downloads the engine, if supported. Resolves to a warning for each optional component that failed. */
  install?(settings: LaunchSettings, report: (progress: Progress) => void, signal: AbortSignal): Promise<string[]>;
  launch(launch: LaunchContext): Promise<LaunchResult>;
  /** Runs once the extension has connected, and before any tab is opened. */
  onExtensionConnected?(browser: Browser): Promise<void>;
  contextOptions: BrowserContextOptions;
}

export const VIEWPORT = { width: 1280, height: 720 };

export type Log = (level: 'info' | 'warn' | 'error', message: string) => void;

/** Host resources shared by all browsers. */
export interface HostResources {
  log: Log;
  /** The host's temporary directory. It is removed recursively if the host is killed. */
  scratch: string;
}
