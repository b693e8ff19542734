// An unlisted script, because wxt's content scripts post a startup message to the page.
import { defineUnlistedScript } from 'wxt/utils/define-unlisted-script';
import { captureConsole } from '../console/capture.ts';
import { blockAppLinks } from '../page/actions/app-links.ts';
import { guardPresses } from '../page/actions/press-guard.ts';
import { blurOnTabOut } from '../page/actions/tab-out.ts';
import { isGecko } from '../page/dom/gecko.ts';
import { pageMethods } from '../page/methods.ts';
import { listenForFrames } from '../page/observers/frames.ts';
import { watchInitialLoad } from '../page/observers/settle.ts';
import { announceDocument, connect } from '../page/transport/connection.ts';

export default defineUnlistedScript(() => {
  guardPresses();
  blockAppLinks();
  if (isGecko) blurOnTabOut();
  listenForFrames();
  watchInitialLoad();
  connect(pageMethods, captureConsole);
  announceDocument();
});
