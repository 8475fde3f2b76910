;;; sidecar-tasks.el --- Running Sidecar's agents  -*- lexical-binding: t; -*-

;;; Commentary:

;; Starting a task, showing its progress, and showing its report.

;;; Code:

(require 'sidecar-answer)
(require 'sidecar-server)

(defun sidecar--running-p (task)
  "Whether TASK has yet to end."
  (member (plist-get task :state) '("queued" "running")))

(defun sidecar--activity (server)
  "A few words on what SERVER is doing, or nil if it is idle."
  (pcase (mapcar #'cdr (sidecar--tasks server))
    ('() (and (sidecar--tokens server) "starting"))
    (`(,task) (cl-destructuring-bind (&key turn maxTurns &allow-other-keys) (plist-get task :progress)
                (concat (plist-get task :agent) (and (> turn 0) (format " %d/%d" turn maxTurns)))))
    (tasks (format "%d tasks" (length tasks)))))

(cl-defmethod sidecar--handle (server (_method (eql 'subagent/didUpdateTask)) task)
  "Note how SERVER's TASK is going."
  (sidecar--show-draft server task (alist-get (plist-get task :taskId) (sidecar--tasks server) nil nil #'equal))
  (setf (alist-get (plist-get task :taskId) (sidecar--tasks server) nil t #'equal) (and (sidecar--running-p task) task))
  ;; A task that one of the server's commands started is heard of only here.
  (cl-destructuring-bind (&key report parentId state &allow-other-keys) task
    (when (and report (not parentId) (not (equal state "cancelled")))
      (setf (sidecar--last-report server) report)))
  (let ((doing (plist-get (plist-get task :progress) :message))
        (message-log-max nil))
    (when (and (sidecar--running-p task) (not (string-empty-p doing)) (not (active-minibuffer-window)))
      (sidecar--say nil "%s: %s" (plist-get task :agent) (truncate-string-to-width doing 50 nil nil t))))
  (force-mode-line-update t))

(defun sidecar--counted (items noun)
  "How many ITEMS there are, in words that end with NOUN."
  (pcase (length items)
    (0 (format "no %ss" noun))
    (1 (format "1 %s" noun))
    (count (format "%d %ss" count noun))))

(defun sidecar--outcome (report)
  "What REPORT holds, in a few words."
  (cl-destructuring-bind (&key agent stopReason findings references edits skipped usage &allow-other-keys) report
    (let ((cost (or (plist-get usage :costUsd) 0)))
      (concat (cond ((length> edits 0) (concat (sidecar--counted edits "file") " to change with M-x sidecar-apply"))
                    ((length> findings 0) (sidecar--counted findings "finding"))
                    ((equal stopReason "nothing_to_review") "nothing to review")
                    ((equal agent "review") "no findings")
                    (t (sidecar--counted references "reference")))
              (and (equal stopReason "no_model") ", no model was used")
              (and (length> skipped 0) (format ", %s skipped" (sidecar--counted skipped "file")))
              (cond ((>= cost 0.01) (format ", $%.2f" cost)) ((> cost 0) ", under $0.01"))))))

(defun sidecar--open-report (server report)
  "Show REPORT, which came from SERVER, in the answer buffer."
  (setf (sidecar--last-report server) report)
  (sidecar--request server :subagent/render (list :taskId (plist-get report :taskId) :thread t)
                    (lambda (page) (sidecar--show-answer server (plist-get page :markdown) (plist-get page :uri)))))

(defun sidecar--show-report (server report)
  "Tell the user that the task of REPORT, from SERVER, has ended."
  (cl-destructuring-bind (&key agent status &allow-other-keys) report
    (unless (equal status "cancelled")
      (sidecar--open-report server report))
    (pcase status
      ("completed" (sidecar--say nil "%s done: %s" agent (sidecar--outcome report)))
      ("partial" (sidecar--say 'warning "%s is incomplete: %s" agent (sidecar--outcome report)))
      ("cancelled" (sidecar--say nil "%s cancelled" agent))
      (_ (sidecar--say 'error "%s failed" agent)))))

(defun sidecar--start-task (server agent params)
  "Have SERVER run AGENT with PARAMS, and show the report when it comes."
  (let* ((token (symbol-name (gensym "emacs")))
         (forget (lambda ()
                   (setf (sidecar--tokens server) (delete token (sidecar--tokens server)))
                   (force-mode-line-update t))))
    (push token (sidecar--tokens server))
    (sidecar--say nil "%s started" agent)
    (sidecar--request server :subagent/run `(:agent ,agent :workDoneToken ,token ,@params)
                      (lambda (report) (funcall forget) (sidecar--show-report server report))
                      forget)))

(defun sidecar--cancel-all (server)
  "Cancel what SERVER is running or has yet to start.
Return nil if that is nothing."
  (let ((tokens (cl-shiftf (sidecar--tokens server) nil))
        (tasks (sidecar--tasks server)))
    (setf (sidecar--waiting server) nil)
    (when (sidecar--ready server)
      ;; A token covers a task that has not been announced yet; an id, one that a command started.
      (dolist (token tokens)
        (jsonrpc-notify server :window/workDoneProgress/cancel (list :token token)))
      (dolist (task tasks)
        (sidecar--request server :subagent/cancel (list :taskId (car task)))))
    (or tokens tasks)))

(provide 'sidecar-tasks)
;;; sidecar-tasks.el ends here
