import type { Input, SharedScreenshotOptions } from '../../native-host/protocol/sharing.ts';

/** The engine-specific operations on a shared tab. No method can target another tab. */
export interface TabControls {
  dispatchInput(input: Input): Promise<void>;
  /** `screenshot` and `pdf` return base64. */
  captureScreenshot(options: SharedScreenshotOptions): Promise<string>;
  printPdf(): Promise<string>;
  answerDialog(accept: boolean, text?: string): Promise<void>;
  /**
   * Moves by exactly one entry, or returns false if that entry is missing or cross-origin. `tabs.goBack` would skip
   * the entries that had no user interaction.
   */
  traverseHistory(delta: -1 | 1): Promise<boolean>;
  /** Called when the tab has a new top document. */
  onNavigated?(): void;
  release(): void;
}
