import { defineConfig, type Plugin } from "vite";

/** The browser fetches and compiles the app beside the entry, without waiting for that to ask. */
const preloadApp: Plugin = {
  name: "preload-app",
  transformIndexHtml: (_html, { bundle = {} }) =>
    Object.keys(bundle)
      .filter((name) => /^assets\/App-.*\.(js|css)$/.test(name))
      .map((name) => ({
        tag: "link",
        attrs: { rel: name.endsWith(".js") ? "modulepreload" : "stylesheet", href: `/${name}` },
        injectTo: "head",
      })),
};

/** It loads while the page is idle, so Chromium is told to compile it then, and not on a click. */
const compileConversation: Plugin = {
  name: "compile-conversation",
  generateBundle: {
    order: "post",
    handler(_options, bundle) {
      for (const each of Object.values(bundle))
        if (each.type === "chunk" && each.name === "conversation")
          each.code = `//# allFunctionsCalledOnLoad\n${each.code}`;
    },
  },
};

export default defineConfig({
  plugins: [preloadApp, compileConversation],
  build: {
    outDir: "../python/zeroworks/web/static",
    emptyOutDir: true,
    // The content policy allows no inlined fonts or scripts.
    assetsInlineLimit: 0,
    chunkSizeWarningLimit: 700,
    rolldownOptions: {
      // Libraries say "use client" for servers that render React, and this page has none.
      onLog: (level, log, report) => log.code === "MODULE_LEVEL_DIRECTIVE" || report(level, log),
    },
  },
});
