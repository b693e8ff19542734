/** The session that a dashboard's tool tester runs in. It has no agent, so no tab is ever shared with it. */
export const TESTER_SESSION = 'dashboard tester';
