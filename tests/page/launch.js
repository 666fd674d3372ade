// Starts the system's own browser, without a window. Firefox is driven over WebDriver BiDi.
import { execFileSync } from "node:child_process";
import puppeteer from "puppeteer-core";

const BROWSERS = {
  chromium: {
    browser: "chrome",
    program: process.env.CHROMIUM ?? "chromium",
    args: ["--no-sandbox", "--disable-gpu", "--disable-quic", "--force-prefers-reduced-motion"],
  },
  firefox: {
    browser: "firefox",
    program: process.env.FIREFOX ?? "firefox-esr",
    extraPrefsFirefox: { "ui.prefersReducedMotion": 1 },
  },
};

export function launch(name = process.env.PAGE_BROWSER ?? "chromium") {
  const { program, ...options } = BROWSERS[name];
  const executablePath = execFileSync("sh", ["-c", 'command -v "$0"', program]).toString().trim();
  const defaultViewport = { width: 1400, height: 900 };
  return puppeteer.launch({ ...options, executablePath, defaultViewport, timeout: 120000 });
}
