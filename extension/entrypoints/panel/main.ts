import { mountView } from '../../ui/mount.tsx';
import { Panel } from '../../ui/panel.tsx';

// DevTools has a theme of its own, which need not be the system's.
const theme = chrome.devtools?.panels.themeName;
if (theme) document.documentElement.style.colorScheme = theme === 'dark' ? 'dark' : 'light';

void mountView('panel', Panel, async () => chrome.devtools.inspectedWindow.tabId);
