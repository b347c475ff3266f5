import { toast, ToastContainer } from "react-toastify";
import { dark, model, post, refuse, save } from "./common/app.js";
import { mount } from "./common/react.js";

const ACTIONS = {
  Save: () => save().then(() => toast.success("Profile updated")),
  Subscribe: () => save().then(() => toast.info("You will get one email a week")),
  Transfer: () => post("ok").then(refuse).then(() => toast.error("Saldo insuficiente")),
  Book: () => post("ok").then(refuse).then(() => toast.warn("That slot has just been taken")),
  Upload: () => toast.promise(save(), { pending: "Uploading", success: "アップロードしました" }),
  Clear() {
    model.cleared = true;
    toast.success("3 failed jobs removed");
  },
};

mount(() => (
  <>
    {Object.entries(ACTIONS).map(([name, act]) => (
      <button key={name} onClick={act}>{name}</button>
    ))}
    <ToastContainer theme={dark ? "dark" : "light"} />
  </>
));
