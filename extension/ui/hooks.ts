/** Hooks for the state of a view's requests to the background script. */
import { useEffect, useState } from 'preact/hooks';
import type { PageTools } from '../operator/views.ts';
import type { ViewProps } from './mount.tsx';

const TOOLS_POLL_INTERVAL_MS = 2000;

/** Returns the last error message, and a function that runs `work` and stores its error message for display. */
export function useErrorCapture(): [string | undefined, (work: () => Promise<unknown>) => Promise<void>] {
  const [errorMessage, setErrorMessage] = useState<string>();
  const runAction = async (work: () => Promise<unknown>): Promise<void> => {
    setErrorMessage(undefined);
    try {
      await work();
    } catch (error) {
      setErrorMessage((error as Error).message);
    }
  };
  return [errorMessage, runAction];
}

/** A page may register a tool at any time, so this polls while the view is visible. */
export function useSiteTools({ state, callBackground }: ViewProps): PageTools | undefined {
  const [tools, setTools] = useState<PageTools>();
  useEffect(() => {
    let active = true;
    const pollTools = async (): Promise<void> => {
      const pageTools =
        active && !document.hidden ? await callBackground('siteTools').catch(() => undefined) : undefined;
      if (!active) return;
      if (pageTools) setTools(pageTools);
      setTimeout(pollTools, TOOLS_POLL_INTERVAL_MS);
    };
    void pollTools();
    return () => {
      active = false;
    };
  }, [state.documents]);
  return tools;
}
