import type { PageMethods } from '../../native-host/protocol/page.ts';
import { webmcpMethods } from '../webmcp/methods.ts';
import { aimAtElement, aimThroughFrame, getElementBox, projectFrameBox, revealPoint } from './actions/aim.ts';
import { dragByEvents } from './actions/drag-and-drop.ts';
import { beginTyping, endTyping, focusElement, hasTextFocus, insertText, selectOptions } from './actions/fields.ts';
import { blockPresses, disarm } from './actions/press-guard.ts';
import { scrollMethods } from './actions/scroll.ts';
import { acceptsFiles, setFiles, stageFile } from './actions/uploads.ts';
import { harvestMethods } from './extraction/harvest.ts';
import { hasText, queryElements } from './extraction/query.ts';
import { getHtml, getPageExtent, getPageStats, readDocument } from './extraction/readers.ts';
import { secretFieldMethods } from './extraction/secret-fields.ts';
import { findFrameElement } from './observers/frames.ts';
import { takeLiveMessages } from './observers/live-messages.ts';
import {
  hasNavigationStarted,
  waitForChange,
  waitForPaint,
  waitForParsing,
  waitForSettle,
  watchAction,
} from './observers/settle.ts';
import { takeoverMethods } from './takeover/methods.ts';

export const pageMethods: PageMethods = {
  ...harvestMethods,
  ...takeoverMethods,
  ...scrollMethods,
  ...secretFieldMethods,
  ...webmcpMethods,
  ping: () => {},
  read: readDocument,
  html: getHtml,
  stats: getPageStats,
  extent: getPageExtent,
  query: queryElements,
  hasText,
  frameElement: findFrameElement,
  aim: aimAtElement,
  aimThrough: aimThroughFrame,
  reveal: revealPoint,
  shield: blockPresses,
  disarm,
  dragByEvents,
  box: getElementBox,
  boxThrough: projectFrameBox,
  focus: focusElement,
  beginTyping,
  insertText,
  hasTextFocus,
  endTyping,
  select: selectOptions,
  takesFiles: acceptsFiles,
  stageFile,
  setFiles,
  watch: () => watchAction(),
  parsed: waitForParsing,
  leaves: hasNavigationStarted,
  quiet: waitForSettle,
  takeLiveMessages,
  changed: waitForChange,
  painted: waitForPaint,
  stop: () => window.stop(),
};
