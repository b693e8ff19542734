// Runs in the main world on Gecko, in the tabs where WebMCP was requested.
import { defineUnlistedScript } from 'wxt/utils/define-unlisted-script';
import { installPolyfill } from '../../sitekit/polyfill.ts';

export default defineUnlistedScript(installPolyfill);
