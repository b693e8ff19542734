/** Errors and notices as data, so that each client can render their recovery hints in its own terms. */

/** Each recovery hint, as rendered for an agent that has Reynard's tools. */
const HINT_TEXTS = {
  'confirm-call': 'If the user wants what it does, call again with confirm: true.',
  'list-site-tools': 'webmcp_discover lists them.',
  'list-tabs': 'Use camofox_tabs to list the tabs, or camofox_open.',
  'restart-browser': 'camofox_open starts a new one.',
  'restart-session': 'Start again with camofox_open.',
  'refresh-page': 'camofox_act "refresh" loads it again.',
  'sign-in-tab': 'If it needs a login, use camofox_open and tabId.',
  'answer-in-tab': 'To answer it yourself, use camofox_open and tabId.',
  'serve-files': 'For local files, use camofox_serve.',
  'find-log': "camofox_status gives the log's path.",
  'run-doctor': 'Run reynard doctor.',
};

export type Hint = keyof typeof HINT_TEXTS;
export type HintTexts = Partial<Record<Hint, string>>;

export interface Notice {
  /** `page`: the state or an event of the page that the call ran in. */
  kind?: 'page';
  /** The message without its hint. Any page text in it is quoted. */
  summary: string;
  hint?: Hint;
}

/** Renders `summary` and `hint`. A hint that `hintTexts` lacks is omitted. */
export function formatNotice({ summary, hint }: Notice, hintTexts: HintTexts = HINT_TEXTS): string {
  return hint && hintTexts[hint] ? `${summary} ${hintTexts[hint]}` : summary;
}
