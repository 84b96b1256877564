export * from "/lib/nicegui/vue.esm-browser.prod.js";
