/** Only records history until a client requests the dashboard, which lazily loads the web server. */

import { CallHistory } from '../dashboard/call-history.ts';
import { SiteHistory } from '../dashboard/site-history.ts';
import type { Service } from './connection.ts';

export const prepareDashboard: Service = (server) => {
  const { host } = server;
  const [calls, sites] = [new CallHistory(), new SiteHistory()];
  host.events.on('call', (call) => {
    calls.add(call);
    sites.recordDiscoveries(call.session);
  });
  server.openDashboard = async (client, params, disconnectSignal) =>
    (await import('../dashboard/listen.ts')).startDashboardServer(
      { host, calls, sites, client, workspace: params.workspace },
      params,
      disconnectSignal,
    );
  return () => {};
};
