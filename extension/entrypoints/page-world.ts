// Runs in the main world, on Chromium only.
import { defineUnlistedScript } from 'wxt/utils/define-unlisted-script';
import { hookPageWorld } from '../console/page-world.ts';
import { joinChannel } from '../page/transport/channel.ts';
import { serveProbe } from '../webmcp/page-world.ts';

export default defineUnlistedScript(() => {
  const channel = joinChannel();
  hookPageWorld(channel);
  serveProbe(channel);
});
