import browser from 'webextension-polyfill';
import { mountView } from '../../ui/mount.tsx';
import { Popup } from '../../ui/popup.tsx';

void mountView('popup', Popup, async () => (await browser.tabs.query({ active: true, currentWindow: true }))[0]?.id);
