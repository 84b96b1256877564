/** One of a few values, as a row of large buttons. `options` maps each label to its value. */
export default {
  props: ["modelValue", "options", "label"],
  emits: ["update:modelValue"],
  template: `
    <div class="choices" role="group" :aria-label="label">
      <button v-for="(value, text) in options" type="button" :aria-pressed="value === modelValue"
              @click="$emit('update:modelValue', value)">{{ text }}</button>
    </div>`,
};
