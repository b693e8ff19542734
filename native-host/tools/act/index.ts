import { z } from 'zod';
import { hasCode, ReynardError, toFailure } from '../../protocol/errors.ts';
import { resolveTab } from '../../sessions/operations/locate.ts';
import { waitForSelector } from '../../sessions/operations/polling.ts';
import { Settling } from '../../sessions/operations/settle.ts';
import { type TabOperation, withTab } from '../../sessions/operations/tab-operation.ts';
import {
  captureSettledView,
  captureView,
  describeTab,
  type Expectation,
  getTabInfo,
  type PageView,
} from '../../sessions/reading/view.ts';
import { createStaleRefError } from '../stale.ts';
import { defineTool, tabId } from '../tool.ts';
import { performSelect, performUpload } from './choose.ts';
import { parseChord, performPress, performType } from './keyboard.ts';
import { performDialog, performHistoryNavigation, performScroll, performViewport } from './page.ts';
import { performClick, performDrag, performHover } from './pointer.ts';
import { type ActionHandler, type Step, stepFields, stepSchema, validateStep } from './step.ts';
import { performWait, performWaitForUrl } from './waits.ts';

const wrapWithFocus =
  (perform: ActionHandler): ActionHandler =>
  (operation, step, settling) =>
    operation.tab.driver.runWithFocus?.(() => perform(operation, step, settling)) ?? perform(operation, step, settling);

const ACTION_HANDLERS: Record<Step['action'], ActionHandler> = {
  click: wrapWithFocus(performClick),
  type: wrapWithFocus(performType),
  select: wrapWithFocus(performSelect),
  press: wrapWithFocus(performPress),
  hover: performHover,
  drag: wrapWithFocus(performDrag),
  scroll: performScroll,
  upload: performUpload,
  dialog: performDialog,
  wait: performWait,
  waitForUrl: performWaitForUrl,
  viewport: performViewport,
  waitForSelector: (operation, { selector = '', ms }) => waitForSelector(operation, selector, ms),
  back: performHistoryNavigation,
  forward: performHistoryNavigation,
  refresh: performHistoryNavigation,
};
const ACTION_EXPECTATIONS: Partial<Record<Step['action'], Expectation>> = {
  click: 'reaction',
  press: 'reaction',
  hover: 'reaction',
  scroll: 'reaction',
  type: 'suggestions',
};
/** These actions send several input events, and a dialog may open between two. */
const INTERRUPTIBLE_ACTIONS: Step['action'][] = ['type', 'select', 'drag', 'upload'];
const INTERRUPTED_NOTE = 'It was interrupted, so a part of it may be missing.';
const MAX_STEPS = 100;

const isWait = (step?: Step): boolean => step?.action.startsWith('wait') ?? false;

export interface ActResult extends PageView {
  /** The actions that ran, each with an optional note. */
  steps: { action: Step['action']; note?: string }[];
  /** Whether the tab's URL changed. */
  navigated: boolean;
  httpStatus?: number;
}

export const act = defineTool({
  name: 'camofox_act',
  core: true,
  description:
    'Operate the page, wait for it to settle, and see what changed. Target by ref, selector or x,y. "type" replaces the value. Fill a whole form in one call with "then". Not for opening a URL, or for what a site tool does.',
  annotations: { destructiveHint: true },
  positionals: ['action', 'ref|selector'],
  positionalsAfter: {
    type: ['ref|selector', 'text'],
    select: ['ref|selector', 'values'],
    press: ['key', 'ref|selector'],
    drag: ['ref|selector', 'to'],
    scroll: ['direction|ref|selector', 'amount|direction'],
    upload: ['ref|selector', 'paths'],
    dialog: ['accept', 'text'],
    wait: ['ms|text'],
    waitForSelector: ['selector'],
    waitForUrl: ['url'],
    viewport: ['width', 'height'],
  },
  input: z.strictObject({
    ...stepFields,
    then: z
      .array(stepSchema.meta({ opaque: true }))
      .max(MAX_STEPS)
      .optional()
      .describe('Further actions with these same fields; stops at the first failure'),
    tabId,
  }),

  async run({ then = [], tabId, ...firstStep }, call): Promise<ActResult> {
    const steps = [firstStep, ...then];
    const { requestTimeoutMs } = call.session.settings;
    steps.forEach((step, index) => {
      validateStep(step, then.length ? `Step ${index + 1}: ` : '');
      if (step.key) parseChord(step.key);
      if ((step.ms ?? 0) > requestTimeoutMs)
        throw new ReynardError(
          'bad-arguments',
          `ms exceeds this call's timeout of ${requestTimeoutMs} (requestTimeoutMs). Nothing was done.`,
        );
    });
    return withTab(call, resolveTab(call.session, tabId, firstStep.ref), (operation) => runSteps(operation, steps));
  },

  render({ steps, navigated, httpStatus, snapshot, changes, goneMessages, ...tabInfo }) {
    const notes = steps.flatMap(({ note }, index) =>
      note ? [steps.length > 1 ? `Step ${index + 1}: ${note}` : note] : [],
    );
    const completionText = steps.length > 1 ? `all ${steps.length} steps done` : `${steps[0]?.action} done`;
    const changeText = changes === '' && !goneMessages ? ', no visible change' : changes ? ', changes below' : '';
    const tabText = navigated || snapshot !== undefined ? describeTab(tabInfo) : tabInfo.tabId;
    return {
      head: [
        `${tabText}${httpStatus && httpStatus >= 400 ? ` HTTP ${httpStatus}` : ''}: ${completionText}${changeText}.`,
        ...notes,
      ].join('\n'),
      content: snapshot ?? changes,
    };
  },
});

async function runSteps(operation: TabOperation, steps: Step[]): Promise<ActResult> {
  const { tab, call } = operation;
  const initialState = { url: tab.url, navigation: tab.network.navigation };
  const completedSteps: ActResult['steps'] = [];
  let settling = new Settling(operation, isWait(steps[0]));
  let view: PageView | undefined;
  let anyActed = false;
  for (const [index, step] of steps.entries()) {
    const { action } = step;
    call.mayHaveActed = false;
    settling.fillKind = action === 'select' ? 'chosen' : action === 'type' && !step.key ? 'typed' : undefined;
    try {
      completedSteps.push({ action, note: await ACTION_HANDLERS[action](operation, step, settling) });
      if (index === steps.length - 1)
        view = await captureSettledView(
          operation,
          settling,
          step.key && action === 'type' ? 'reaction' : (ACTION_EXPECTATIONS[action] ?? 'nothing'),
        );
      else if (await settling.shouldBlockNextStep()) {
        await settling.wait();
        settling = new Settling(operation, isWait(steps[index + 1]));
      }
    } catch (error) {
      // A dialog, a popup that closes itself or the end of sharing is an effect of the action, not a failure.
      const wasSent =
        completedSteps.length > index ||
        call.mayHaveActed ||
        (tab.dialog?.type === 'beforeunload' && ACTION_HANDLERS[action] === performHistoryNavigation);
      // The rest of `text` is never typed, and a later step must not submit the partial value.
      const isPartiallyTyped = action === 'type' && completedSteps.length <= index && hasCode(error, 'dialog-open');
      const mayClose = tab.isPopup || !tab.driver.context;
      const isExpectedError = hasCode(error, 'dialog-open') || (mayClose && hasCode(error, 'tab-not-found'));
      if (!wasSent || isPartiallyTyped || !isExpectedError) {
        call.onlyEarlierStepsActed = !wasSent;
        call.mayHaveActed ||= anyActed;
        throw await createStepError(operation, steps, index, completedSteps.length > index, error);
      }
      completedSteps[index] ??= { action, note: INTERRUPTIBLE_ACTIONS.includes(action) ? INTERRUPTED_NOTE : undefined };
      if (index === steps.length - 1) call.notices.add(error.message);
    }
    anyActed ||= call.mayHaveActed;
  }
  const { navigation } = tab.network;
  const finalView = view ?? getTabInfo(tab);
  return {
    ...finalView,
    steps: completedSteps,
    navigated: finalView.url !== initialState.url,
    httpStatus: navigation === initialState.navigation ? undefined : navigation?.status,
  };
}

/** Builds an error that lists the steps that ran and includes their page changes. */
async function createStepError(
  operation: TabOperation,
  steps: Step[],
  index: number,
  wasPerformed: boolean,
  error: unknown,
): Promise<ReynardError> {
  const step = steps[index] as Step;
  const failure = hasCode(error, 'stale-ref') ? await createStaleRefError(operation, step, error) : toFailure(error);
  const formatStepRange = (from: number, to: number): string => (from === to ? `Step ${from}` : `Steps ${from}-${to}`);
  const remainingStepCount = steps.length - index - 1;
  const subject =
    steps.length > 1 ? `Step ${index + 1} (${step.action})` : `The ${step.action} in tab ${operation.tab.id}`;
  const message = [
    index > 0 && `${formatStepRange(1, index)} ran.`,
    wasPerformed ? `${subject} ran, but then:` : steps.length > 1 && `${subject} failed:`,
    failure.message,
    remainingStepCount > 0 &&
      `${formatStepRange(index + 2, steps.length)} ${remainingStepCount > 1 ? 'were' : 'was'} not tried.`,
  ]
    .filter(Boolean)
    .join(' ');
  const shouldIncludeView =
    index > 0 && hasCode(failure, 'no-match', 'not-actionable', 'ambiguous-selector', 'bad-arguments', 'timeout');
  const view = shouldIncludeView ? await captureView(operation).catch(() => undefined) : undefined;
  return new ReynardError(failure.code, message, {
    content: failure.content ?? view?.snapshot ?? view?.changes,
    cause: error,
  });
}
