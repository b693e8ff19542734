/**
 * A private channel between the isolated world and our main-world script, on Chromium. Both run before the page's
 * scripts, and share a detached node. Messages from the main world are still untrusted.
 */

export interface Channel {
  send(topic: string, text: string): void;
  on(topic: string, listener: (text: string) => void): void;
}

const HANDSHAKE = 'reynard-channel';

let sharedChannel: Channel | undefined;

/** Returns this world's endpoint of the channel. */
export function joinChannel(): Channel {
  sharedChannel ??= performHandshake();
  return sharedChannel;
}

/** Either world may start first: each dispatches one handshake event, and listens for one if it is unanswered. */
function performHandshake(): Channel {
  // Captured early, since the page may replace any of them.
  const { dispatchEvent, addEventListener: listen } = EventTarget.prototype;
  const { apply } = Reflect;
  const Message = CustomEvent;
  const getDetail = Object.getOwnPropertyDescriptor(Message.prototype, 'detail')?.get as () => unknown;

  let sharedNode: EventTarget = document.createElement('i');
  const subscriptions: [string, EventListener][] = [];
  const unanswered = window.dispatchEvent(new MouseEvent(HANDSHAKE, { relatedTarget: sharedNode, cancelable: true }));
  if (unanswered) {
    const acceptHandshake = (event: Event): void => {
      event.preventDefault();
      event.stopImmediatePropagation();
      sharedNode = (event as MouseEvent).relatedTarget ?? sharedNode;
      for (const subscription of subscriptions) apply(listen, sharedNode, subscription);
    };
    window.addEventListener(HANDSHAKE, acceptHandshake, { once: true, capture: true });
  }
  return {
    send: (topic, detail) => apply(dispatchEvent, sharedNode, [new Message(topic, { detail })]),
    on(topic, listener) {
      const subscription: [string, EventListener] = [topic, (event) => listener(`${apply(getDetail, event, [])}`)];
      subscriptions.push(subscription);
      apply(listen, sharedNode, subscription);
    },
  };
}
