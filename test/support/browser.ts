import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { afterAll, expect, onTestFinished } from 'vitest';

const LOOKS = {
  light: { colorScheme: 'light', width: 1200 },
  dark: { colorScheme: 'dark', width: 1200 },
  narrow: { colorScheme: 'light', width: 360 },
};

/** The system's Chromium, started once for a test file. It can resolve no name, so it reaches only 127.0.0.1. */
export function useBrowser() {
  const started = [];
  afterAll(() => Promise.all(started.map(async (browser) => (await browser).close())));

  /** A page with no cookies. The test fails if a script throws, or breaks the content security policy. */
  return async function newPage(options = {}) {
    if (started.length === 0) {
      const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1', '--no-proxy-server'];
      started.push(chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium', args }));
    }
    const context = await (await started[0]).newContext({ viewport: { width: 1200, height: 800 }, ...options });
    context.setDefaultTimeout(60_000);
    const page = await context.newPage();
    const problems = [];
    page.on('pageerror', (error) => problems.push(error.message));
    page.on('console', (message) => /Content Security Policy/.test(message.text()) && problems.push(message.text()));
    page.on(
      'request',
      (request) => !/^(http:\/\/127\.0\.0\.1:|data:)/.test(request.url()) && problems.push(request.url()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(problems).toEqual([]);
    });
    return page;
  };
}

/** In light, in dark and on a phone, the page must fit its width and be legible. `SCREENSHOTS=FOLDER` keeps pictures. */
export async function expectPresentable(page, name) {
  for (const [look, { colorScheme, width }] of Object.entries(LOOKS)) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const { SCREENSHOTS } = process.env;
    if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}-${look}.png`), fullPage: true });
    expect(await page.evaluate(faults), `${name}, ${look}`).toEqual([]);
  }
  await page.setViewportSize({ width: 1200, height: 800 });
}

/** Runs in the page: sideways scrolling, controls with no name, and text below WCAG's contrast of 4.5. */
function faults() {
  const found = new Set();
  if (document.documentElement.scrollWidth > innerWidth) found.add('it scrolls sideways');
  const canvas = new OffscreenCanvas(1, 1).getContext('2d', { willReadFrequently: true });
  const luminance = (layers) => {
    for (const colour of layers) {
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    const [red, green, blue] = [...canvas.getImageData(0, 0, 1, 1).data].map(
      (part) => ((part / 255 + 0.055) / 1.055) ** 2.4,
    );
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const behind = (element) =>
    element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : [];
  for (const element of document.body.querySelectorAll(':not(svg *)')) {
    if (!element.checkVisibility()) continue;
    const named = element.ariaLabel || (element.labels?.[0] ?? element).textContent.trim();
    if (element.matches('a, button, input, select, summary') && !named) found.add(`no name: ${element.outerHTML}`);
    if (![...element.childNodes].some((node) => node instanceof Text && node.data.trim())) continue;
    const [back, text] = [luminance(behind(element)), luminance([getComputedStyle(element).color])];
    if (Math.max(back / text, text / back) < 4.5) found.add(`faint: ${element.cloneNode().outerHTML}`);
  }
  return [...found];
}
