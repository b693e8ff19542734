/** Builds the view of a settled page: a full snapshot, or only the changes. */

import { quote } from '../../protocol/errors.ts';
import { hasLoadingLine } from '../../runtime/loading-text.ts';
import { formatCount } from '../../runtime/text.ts';
import type { Assessment } from '../../tab/idle/state.ts';
import { describeChanges } from '../../tab/snapshot-diff.ts';
import type { Tab } from '../../tab/tab.ts';
import { describeChallenge } from '../operations/authentication.ts';
import { answerChallenge } from '../operations/navigate.ts';
import { reportParsingState } from '../operations/parsing.ts';
import type { Settling } from '../operations/settle.ts';
import type { TabOperation } from '../operations/tab-operation.ts';
import { type PageText, readTab } from './frame-merging.ts';
import { reportLiveMessages, reportPendingWork } from './pending-work.ts';
import { prepareSiteToolNotice } from './site-tools.ts';
import { describeWall, matchWall, type Wall } from './walls.ts';

export interface TabInfo {
  tabId: string;
  url: string;
  title: string;
}

export interface PageView extends TabInfo {
  /** Exactly one of these is set. Empty `changes` means that nothing visible changed. */
  snapshot?: string;
  changes?: string;
  wall?: Wall;
  /** Toasts and live-region messages that appeared and disappeared again. */
  goneMessages?: string[];
}

/** `reaction`: the action should cause a visible change. `suggestions`: more changes may follow the first. */
export type Expectation = 'reaction' | 'suggestions' | 'nothing';

interface ViewRead {
  page: PageText;
  view: PageView;
  pendingToolNotice: Promise<() => void>;
}

export function getTabInfo(tab: Tab, page?: PageText): TabInfo {
  return { tabId: tab.id, url: page?.doc.frame === 0 ? page.url : tab.url, title: tab.title };
}

export function describeTab({ tabId, url, title }: TabInfo): string {
  return `${tabId} ${url.length > 300 || /[\s"]/.test(url) ? quote(url, 300) : url}${title && ` ${quote(title)}`}`;
}

/** Takes a snapshot immediately. With `isFullSnapshot`, returns all of it even if the agent has seen this document. */
export async function captureView(operation: TabOperation, isFullSnapshot = false): Promise<PageView> {
  const page = await readTab(operation, { format: 'snapshot' });
  return finalizeView(operation, page, buildView(operation.tab, page, isFullSnapshot));
}

export async function captureSettledView(
  operation: TabOperation,
  settling: Settling,
  expectation: Expectation,
  isFullSnapshot = false,
): Promise<PageView> {
  const { tab } = operation;
  const { idle } = tab;
  let readCount = 0;
  const readView = async (): Promise<ViewRead> => {
    // Sent before the read, so that it adds no round trip.
    const pendingToolNotice = prepareSiteToolNotice(operation);
    const page = await readTab(operation, { format: 'snapshot' });
    return { page, view: buildView(tab, page, isFullSnapshot), pendingToolNotice };
  };
  const assessView = ({ view: { snapshot, changes } }: ViewRead): Assessment => {
    if (hasLoadingLine(snapshot ?? changes?.replace(/^- .*/gm, '') ?? '')) return 'loading';
    if (expectation === 'suggestions' && ++readCount === 1) return 'provisional';
    const hasEffect = changes !== '' || idle.state.hasPopupOrDownload || tab.fileChooser;
    return expectation === 'reaction' && !hasEffect ? 'unchanged' : 'complete';
  };
  const settle = (): Promise<ViewRead> => settling.read('view', { read: readView, assess: assessView });
  const shouldRetry = async (): Promise<unknown> => tab.authenticationChallenge && answerChallenge(operation);
  const { page, view, pendingToolNotice } = await settle().then(
    async (result) => ((await shouldRetry()) ? settle() : result),
    async (error) => ((await shouldRetry()) ? settle() : Promise.reject(error)),
  );
  reportParsingState(operation, idle.state.parsing);
  reportPendingWork(operation, settling.pendingUrls);
  (await pendingToolNotice)();
  return finalizeView(operation, page, view);
}

function buildView(tab: Tab, page: PageText, isFullSnapshot: boolean): PageView {
  const changes =
    !isFullSnapshot && tab.lastSnapshot?.doc === page.doc
      ? describeChanges(tab.lastSnapshot.text, page.text)
      : undefined;
  return { ...getTabInfo(tab, page), ...(changes === undefined ? { snapshot: page.text } : { changes }) };
}

function finalizeView(operation: TabOperation, page: PageText, view: PageView): PageView {
  const {
    tab,
    call: { notices },
  } = operation;
  const goneMessages = reportLiveMessages(operation, [page.text, tab.lastSnapshot?.text ?? '']);
  tab.lastSnapshot = { doc: page.doc, text: page.text };
  if (/^(image|video|audio)\/[\w.+-]+$/.test(page.contentType))
    notices.add(`This is ${page.contentType}, not a page. camofox_capture shows it.`);
  if (tab.authenticationChallenge) notices.add(describeChallenge(tab.authenticationChallenge.origin));
  if (tab.fileChooser) notices.add('A file chooser is open. Answer it with camofox_act action "upload" and paths.');
  const errors = tab.console.takeUnreportedErrors();
  const firstError = errors.find(({ kind }) => kind === 'exception') ?? errors[0];
  if (firstError)
    notices.add(`${formatCount(errors.length, 'new error')} (camofox_console): ${quote(firstError.text, 160)}`);
  const wall = matchWall(page);
  if (wall) notices.add(describeWall(wall, tab.driver.capabilities));
  return { ...view, wall, ...(goneMessages.length > 0 && { goneMessages }) };
}
