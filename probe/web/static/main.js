import { createApp } from "./vue.js";
import * as format from "./format.js";
import Frame from "./frame.js";
import ActionButton from "./parts/action-button.js";
import Icon from "./parts/icon.js";
import NumberField from "./parts/number-field.js";
import { keepInTouch } from "./rig.js";

const app = createApp(Frame);
app.component("ActionButton", ActionButton).component("Icon", Icon).component("NumberField", NumberField);
Object.assign(app.config.globalProperties, format);
app.mount("#app");
keepInTouch();
