/** The speech voices and media devices that Camoufox reports instead of the host's, with each OS's names. */
import type { FingerprintOs } from '../../protocol/settings.ts';

interface Devices {
  microphone: string;
  speaker: string;
  /** Pairs of a name and a URI. The first is the default. */
  voices: [string, string][];
}

function toProperties({ microphone, speaker, voices }: Devices): Record<string, unknown> {
  return {
    'mediaDevices:enabled': true,
    'mediaDevices:micros': 1,
    'mediaDevices:speakers': 1,
    'mediaDevices:webcams': 0,
    'mediaDevices:microphoneLabels': [microphone],
    'mediaDevices:speakerLabels': [speaker],
    'mediaDevices:microphoneGroups': ['built-in'],
    'mediaDevices:speakerGroups': ['built-in'],
    'voices:blockIfNotDefined': true,
    voices: voices.map(([name, voiceUri], index) => ({
      name,
      voiceUri,
      lang: 'en-US',
      isDefault: index === 0,
      isLocalService: true,
    })),
  };
}

export const DEVICE_PROPERTIES: Record<FingerprintOs, Record<string, unknown>> = {
  // A desktop without speech-dispatcher has no voices.
  linux: toProperties({
    microphone: 'Built-in Audio Analog Stereo',
    speaker: 'Built-in Audio Analog Stereo',
    voices: [],
  }),
  macos: toProperties({
    microphone: 'MacBook Pro Microphone',
    speaker: 'MacBook Pro Speakers',
    voices: [
      ['Samantha', 'urn:moz-tts:osx:com.apple.voice.compact.en-US.Samantha'],
      ...['Albert', 'Fred', 'Junior', 'Kathy', 'Ralph'].map((name): [string, string] => [
        name,
        `urn:moz-tts:osx:com.apple.speech.synthesis.voice.${name}`,
      ]),
    ],
  }),
  windows: toProperties({
    microphone: 'Microphone Array (Realtek(R) Audio)',
    speaker: 'Speakers (Realtek(R) Audio)',
    voices: ['David', 'Mark', 'Zira']
      .map((name) => `Microsoft ${name} - English (United States)`)
      .map((name) => [name, `urn:moz-tts:sapi:${name}?en-US`]),
  }),
};
