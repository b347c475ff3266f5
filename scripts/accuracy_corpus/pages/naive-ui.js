import { createDiscreteApi, NButton, NCheckbox, NDatePicker, NForm, NFormItem } from "naive-ui";
import { NInput, NInputNumber, NSelect } from "naive-ui";
import { createApp } from "vue";
import { COUNTRIES, CUSTOMERS, model, refuse, root, save } from "./common/app.js";
import { scope } from "./common/vue.js";

const template = `<n-form :model="state" :rules="rules" label-placement="left">
  <n-form-item label="Country"><n-select id="country" v-model:value="state.country" :options="countries" /></n-form-item>
  <n-form-item label="Customer">
    <n-select id="customer" filterable v-model:value="state.customer" :options="customers" />
  </n-form-item>
  <n-form-item label="Due"><n-date-picker id="due" v-model:formatted-value="state.due" value-format="yyyy-MM-dd" /></n-form-item>
  <n-form-item label="Seats"><n-input-number id="seats" v-model:value="state.seats" :min="1" :max="10" /></n-form-item>
  <n-form-item label="Phone" path="phone"><n-input id="phone" v-model:value="state.phone" /></n-form-item>
  <n-checkbox v-model:checked="state.remember">Remember me</n-checkbox>
  <n-button @click="submit">保存</n-button>
  <n-button @click="send">发送</n-button>
  <n-button @click="publish">Publish</n-button>
</n-form>`;

const { message, dialog } = createDiscreteApi(["message", "dialog"]);
const options = (labels) => labels.map((label) => ({ label, value: label }));

function validator(_, phone) {
  if (/^\d*$/.test(phone)) return true;
  refuse();
  return new Error("只能输入数字");
}

const setup = () => ({
  ...scope({ country: null, customer: null, due: null, seats: 1, phone: "", remember: true }),
  countries: options(COUNTRIES),
  customers: options(CUSTOMERS),
  rules: { phone: { validator, trigger: "blur" } },
  submit: () => save().then(() => message.success("保存成功")),
  send() {
    refuse();
    message.error("余额不足");
  },
  publish() {
    model.asked = true;
    const content = "Someone else has edited this page. Overwrite their changes?";
    dialog.warning({ title: "Newer version", content, positiveText: "Overwrite", negativeText: "Cancel", onPositiveClick: save });
  },
});

const components = { NButton, NCheckbox, NDatePicker, NForm, NFormItem, NInput, NInputNumber, NSelect };
createApp({ template, setup, components }).mount(root);
