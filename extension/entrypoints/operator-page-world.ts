// The main-world script in an operator's own browser.
import { defineUnlistedScript } from 'wxt/utils/define-unlisted-script';
import { enableLogAndInfoHooks } from '../console/hooks.ts';
import { runOnActivation } from '../operator/page/activation.ts';
import pageWorld from './page-world.ts';

export default defineUnlistedScript(() =>
  runOnActivation(() => {
    enableLogAndInfoHooks();
    pageWorld.main();
    return () => {};
  }),
);
