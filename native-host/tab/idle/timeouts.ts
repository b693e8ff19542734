/** Every timeout of the page-idle state machine, in milliseconds. A navigation has `navigationTimeoutMs`. */
export const IDLE_TIMEOUTS = {
  /** Requests and DOM changes, from the first report that the DOM is idle. */
  settle: 2000,
  /** The same for content that is collected, while it is missing or its requests keep finishing. */
  content: 8000,
  /** The longest interval between two finished requests that counts as progress. */
  progress: 1000,
  /** A change that follows the first read. Covers a typical debounce delay. */
  lateChange: 600,
  /** The body of a response that may never be reported as finished. */
  unreadBody: 600,
  /** How far the browser's event for a request may trail the page's report that its DOM is idle. */
  requestEvent: 300,
  /** The same for a navigation that the page has started, and for a frame's document. */
  navigationEvent: 1000,
  /** The same for a popup or a download. */
  popupOrDownloadEvent: 4000,
} as const;
