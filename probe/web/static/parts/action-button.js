import { ref } from "../vue.js";
import { attempt, dismissProblem } from "../notices.js";

/** A button that runs `action` once however often it is tapped, shows that it is busy, and reports a failure. */
export default {
  props: ["action", "icon"],
  setup(props) {
    const busy = ref(false);
    async function act({ currentTarget: button }) {
      if (busy.value || (button.type === "submit" && !button.form.reportValidity())) return;
      busy.value = true;
      dismissProblem();
      await attempt(props.action);
      busy.value = false;
    }
    return { busy, act };
  },
  template: `
    <button type="button" :aria-busy="busy" @click.prevent="act">
      <Icon v-if="icon || busy" :name="busy ? 'autorenew' : icon" /><slot />
    </button>`,
};
