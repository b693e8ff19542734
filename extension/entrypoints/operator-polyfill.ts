// Installs the `modelContext` polyfill in the pages of an enabled tab, in an operator's own Firefox.
import { defineUnlistedScript } from 'wxt/utils/define-unlisted-script';
import { installPolyfill } from '../../sitekit/polyfill.ts';
import { runOnActivation } from '../operator/page/activation.ts';

export default defineUnlistedScript(() =>
  runOnActivation(() => {
    installPolyfill();
    return () => {};
  }),
);
