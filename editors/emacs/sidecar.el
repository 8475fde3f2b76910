;;; sidecar.el --- Agents that explore and review code  -*- lexical-binding: t; -*-

;; Version: 0.2.0
;; Package-Requires: ((emacs "29.1"))
;; Keywords: tools
;; SPDX-License-Identifier: MIT

;;; Commentary:

;; A client for the Sidecar language server, which runs beside Eglot.
;;
;;   (require 'sidecar)
;;   (global-sidecar-mode)
;;   (keymap-global-set "C-c s" 'sidecar-map)
;;
;; `sidecar-explore' answers a question about the code, and `next-error' walks
;; the references.  `sidecar-review' shows its findings through Flymake, where
;; `sidecar-fix' and `sidecar-dismiss' act on them.

;;; Code:

(require 'sidecar-answer)
(require 'sidecar-findings)
(require 'sidecar-server)
(require 'sidecar-tasks)

(defvar sidecar-history nil
  "The questions and tasks that have been typed.")

(defvar-keymap sidecar-map
  :doc "Sidecar's commands.  Bind it to a prefix key."
  :prefix 'sidecar-map
  "e" #'sidecar-explore
  "p" #'sidecar-plan
  "w" #'sidecar-research
  "a" #'sidecar-ask
  "x" #'sidecar-run
  "u" #'sidecar-follow-up
  "s" #'sidecar-search
  "g" #'sidecar-graph
  "r" #'sidecar-review
  "c" #'sidecar-review-changes
  "R" #'sidecar-review-and-run
  "i" #'sidecar-review-staged
  "b" #'sidecar-review-branch
  "B" #'sidecar-review-branch-uncommitted
  "f" #'sidecar-fix
  "d" #'sidecar-dismiss
  "y" #'sidecar-explain
  "P" #'sidecar-show-proof
  "T" #'sidecar-add-test
  "t" #'sidecar-tasks
  "k" #'sidecar-cancel)

;;;; The mode

;;;###autoload
(define-minor-mode sidecar-mode
  "Share this buffer with Sidecar, and show its findings through Flymake."
  :lighter (:eval (sidecar--lighter))
  :group 'sidecar
  (cond
   ((not sidecar-mode)
    (remove-hook 'eglot-managed-mode-hook #'sidecar--rejoin-flymake t)
    (remove-hook 'after-set-visited-file-name-hook #'sidecar--renamed t)
    (sidecar--leave-flymake)
    (sidecar--detach))
   ((not (sidecar--plain-file-p))
    (setq sidecar-mode nil)
    (user-error "Sidecar works only on local text files"))
   (t
    (add-hook 'eglot-managed-mode-hook #'sidecar--rejoin-flymake nil t)
    (add-hook 'after-set-visited-file-name-hook #'sidecar--renamed nil t)
    ;; Outside a project no server starts unasked: it might index a whole home folder.
    (when-let* ((root (sidecar--project-root)))
      (when (executable-find (car sidecar-command))
        (sidecar--attach (sidecar--server-for root)))))))

;;;###autoload
(define-globalized-minor-mode global-sidecar-mode sidecar-mode sidecar--turn-on :group 'sidecar)

(defun sidecar--turn-on ()
  "Turn on `sidecar-mode' if this buffer holds a file of a project."
  (when (and (sidecar--plain-file-p) (sidecar--project-root))
    (sidecar-mode)))

(defun sidecar--renamed ()
  "Open this buffer under its new name."
  (sidecar-mode -1)
  (sidecar--turn-on))

(defun sidecar--lighter ()
  "The mode line's words for `sidecar-mode'."
  (if-let* ((activity (and sidecar--attached (sidecar--activity sidecar--attached))))
      (format " Sidecar[%s]" (string-replace "%" "%%" activity))
    " Sidecar"))

(defun sidecar--server-for (root)
  "The server for ROOT, started if need be."
  (or (sidecar--server-at root) (sidecar--start root)))

(defun sidecar--root-here ()
  "The root that a command given in this buffer works in."
  (or sidecar--answer-root (sidecar--project-root) (expand-file-name default-directory)))

(defun sidecar--server ()
  "The server for a command given in this buffer.
It is told of every buffer whose text it needs."
  (let* ((root (sidecar--root-here))
         (server (sidecar--server-for root))
         (here (current-buffer)))
    (dolist (buffer (buffer-list))
      (with-current-buffer buffer
        (when (and (not sidecar--attached)
                   (or sidecar-mode (eq buffer here) (buffer-modified-p))
                   (sidecar--plain-file-p)
                   (equal (sidecar--project-root) root))
          (sidecar-mode))))
    server))

(defun sidecar--region ()
  "The active region as request params, or nil.  It is then deactivated."
  (when (use-region-p)
    (setq deactivate-mark t)
    (list :range (sidecar--range-of (region-beginning) (region-end)))))

(defun sidecar--view ()
  "What the user is looking at, as request params."
  (and (sidecar--plain-file-p) `(:uri ,(sidecar--uri-of buffer-file-name) ,@(sidecar--region))))

(defun sidecar--focus ()
  "The region, or else point, as request params.  It is what \"this\" means."
  (let ((view (sidecar--view)))
    (if (or (not view) (plist-get view :range))
        view
      `(,@view :range ,(sidecar--range-of (point) (point))))))

(defun sidecar--read (prompt)
  "Ask with PROMPT for a question or a task."
  (let ((text (read-string prompt nil 'sidecar-history)))
    (if (string-blank-p text) (user-error "Nothing to ask") text)))

(defun sidecar--latest (server)
  "The report from SERVER that was shown last."
  (or (sidecar--last-report server) (user-error "There is no answer yet")))

;;;; Questions

;;;###autoload
(defun sidecar-run (agent task)
  "Give AGENT the TASK, with this file and the region as context.
With a prefix argument it may take more turns."
  (interactive
   (let* ((agents (plist-get (sidecar--ask (sidecar--server) :subagent/agents nil) :agents))
          (agent (completing-read "Agent: " (mapcar (lambda (each) (plist-get each :name)) agents) nil t)))
     (list agent (sidecar--read (concat agent ": ")))))
  (sidecar--run agent `(:task ,task ,@(if (equal agent "review") (sidecar--view) (sidecar--focus)))))

(defun sidecar--run (agent params)
  "Run AGENT with PARAMS, more thoroughly if there is a prefix argument."
  (sidecar--start-task (sidecar--server) agent
                       (append params
                               (and current-prefix-arg '(:thoroughness "very_thorough"))
                               (and (equal agent "review") (list :diagnostics (sidecar--evidence))))))

;;;###autoload
(defun sidecar-explore (question)
  "Answer QUESTION about the code.  \\[next-error] walks the references."
  (interactive (list (sidecar--read "Explore: ")))
  (sidecar-run "explore" question))

;;;###autoload
(defun sidecar-plan (task)
  "Plan the steps of TASK."
  (interactive (list (sidecar--read "Plan: ")))
  (sidecar-run "plan" task))

;;;###autoload
(defun sidecar-research (question)
  "Research QUESTION on the web."
  (interactive (list (sidecar--read "Research: ")))
  (sidecar-run "research" question))

;;;###autoload
(defun sidecar-ask (task)
  "Give TASK to an agent that directs the others.
\\[sidecar-apply] makes the edits that they propose."
  (interactive (list (sidecar--read "Ask: ")))
  (sidecar-run "ask" task))

(defun sidecar-follow-up (question)
  "Ask QUESTION about the last answer."
  (interactive (list (sidecar--read "Follow up: ")))
  (cl-destructuring-bind (&key agent taskId &allow-other-keys) (sidecar--latest (sidecar--server))
    ;; A question about a review is not another review.
    (sidecar--run (if (equal agent "review") "explore" agent)
                  `(:task ,question :followUp ,taskId ,@(sidecar--focus)))))

(defun sidecar-apply ()
  "Make the edits that the last answer proposes, and leave the buffers unsaved.
A file that it proposes to delete is deleted at once."
  (interactive)
  (let* ((server (sidecar--server))
         (edit (sidecar--ask server :subagent/edit (list :taskId (plist-get (sidecar--latest server) :taskId))))
         (deleted (cl-loop for change across (or (plist-get edit :documentChanges) [])
                           if (equal (plist-get change :kind) "delete")
                           collect (file-relative-name (sidecar--file-of (plist-get change :uri))))))
    (sidecar--apply-edit edit)
    (sidecar--say nil "applied%s; %s saves the changes"
                  (if deleted (concat ", and deleted " (string-join deleted ", ")) "")
                  (substitute-command-keys "\\[save-some-buffers]"))))

;;;###autoload
(defun sidecar-search (query)
  "List the definitions that best match QUERY.  No model is used."
  (interactive (list (sidecar--read "Search: ")))
  (sidecar--execute (sidecar--server) "sidecar.search" query))

;;;###autoload
(defun sidecar-graph (question)
  "Ask the code graph QUESTION about the symbol at point.  No model is used."
  (interactive
   (list (completing-read "Show: " '("references" "callers" "callees" "implementations" "impact") nil t)))
  (unless (sidecar--plain-file-p)
    (user-error "This buffer is not a local text file"))
  (sidecar--execute (sidecar--server) (concat "sidecar." question)
                    (list :uri (sidecar--uri-of buffer-file-name)
                          :position (plist-get (sidecar--range-of (point) (point)) :start))))

;;;; Review

;;;###autoload
(defun sidecar-review ()
  "Review the region if it is active, else this file."
  (interactive)
  (unless (sidecar--plain-file-p)
    (user-error "This buffer is not a local text file"))
  (sidecar--run "review" `(:scope "files" :uris [,(sidecar--uri-of buffer-file-name)] ,@(sidecar--region))))

;;;###autoload
(defun sidecar-review-changes ()
  "Review what has changed since the last commit."
  (interactive)
  (sidecar--run "review" '(:scope "changes")))

;;;###autoload
(defun sidecar-review-and-run ()
  "Review the changes, and run the project's tools and tests in a sandbox."
  (interactive)
  (sidecar--run "review" '(:scope "changes" :run t)))

;;;###autoload
(defun sidecar-review-staged ()
  "Review the staged changes."
  (interactive)
  (sidecar--run "review" '(:scope "staged")))

;;;###autoload
(defun sidecar-review-branch (&optional base)
  "Review this branch against BASE, by default the main branch."
  (interactive (list (read-string (format-prompt "Review against" "the main branch"))))
  (sidecar--run "review" `(:scope "branch" ,@(and (length> base 0) `(:ref ,base)))))

;;;###autoload
(defun sidecar-review-branch-uncommitted (&optional base)
  "Review this branch against BASE, as it stands on disk and in the buffers."
  (interactive (list (read-string (format-prompt "Review against" "the main branch"))))
  (sidecar--run "review" `(:scope "branch" :uncommitted t ,@(and (length> base 0) `(:ref ,base)))))

;;;###autoload
(defun sidecar-review-pull-request (request)
  "Review the pull REQUEST with this number or URL.  Nothing is posted.
Its findings are shown in the code once it is checked out."
  (interactive (list (read-string "Pull request (number or URL): ")))
  (sidecar--run "review" `(:pullRequest ,request)))

(defun sidecar-fix ()
  "Apply the fix of the finding at point."
  (interactive)
  (let* ((diagnostic (sidecar--finding-here))
         (finding (cl-find diagnostic sidecar--findings :key #'caddr))
         (actions (sidecar--ask (sidecar--server) :textDocument/codeAction
                                `( :textDocument (:uri ,sidecar--uri)
                                   :range ,(sidecar--range-of (car finding) (cadr finding))
                                   :context (:diagnostics [,diagnostic] :only ["quickfix"]))))
         (fix (seq-find (lambda (action)
                          (and (plist-get action :edit)
                               (member (sidecar--id-of diagnostic)
                                       (mapcar #'sidecar--id-of (plist-get action :diagnostics)))))
                        actions)))
    (sidecar--apply-edit (plist-get (or fix (user-error "This finding has no fix")) :edit))))

(defun sidecar-dismiss ()
  "Dismiss the finding at point, so that later reviews leave it out."
  (interactive)
  (sidecar--request (sidecar--server) :subagent/dismiss (list :findingId (sidecar--id-of (sidecar--finding-here)))
                    (lambda (_) (sidecar--say nil "dismissed; M-x sidecar-restore brings it back"))))

(defun sidecar-explain ()
  "Say more about the finding at point."
  (interactive)
  (sidecar--execute (sidecar--server) "sidecar.explain" (sidecar--id-of (sidecar--finding-here))))

(defun sidecar-show-proof ()
  "Show the reproduction that proves the finding at point."
  (interactive)
  (sidecar--execute (sidecar--server) "sidecar.showProof" (sidecar--id-of (sidecar--finding-here))))

(defun sidecar-add-test ()
  "Add the proof of the finding at point to the project as a test."
  (interactive)
  (sidecar--execute (sidecar--server) "sidecar.addTest" (sidecar--id-of (sidecar--finding-here))))

(defun sidecar-restore ()
  "Bring back a dismissed finding."
  (interactive)
  (let* ((server (sidecar--server))
         (dismissals (plist-get (sidecar--ask server :subagent/dismissals nil) :dismissals)))
    (when (seq-empty-p dismissals)
      (user-error "No finding has been dismissed"))
    (let ((chosen (sidecar--choose "Restore" dismissals
                                   (lambda (each) (format "%s: %s" (plist-get each :path) (plist-get each :title))))))
      (sidecar--request server :subagent/restore (list :findingId (plist-get chosen :id))))))

(defun sidecar-clear ()
  "Remove every finding in this project."
  (interactive)
  (sidecar--request (sidecar--server) :subagent/clear nil (lambda (_) (sidecar--say nil "findings cleared"))))

;;;; Tasks

(defun sidecar-cancel ()
  "Cancel every task that this Emacs has started."
  (interactive)
  (sidecar--say nil (if (remq nil (mapcar #'sidecar--cancel-all sidecar--servers)) "cancelled" "nothing is running"))
  (force-mode-line-update t))

;;;###autoload
(defun sidecar-tasks ()
  "Choose a recent task: open its answer, or cancel it if it is running."
  (interactive)
  (let* ((server (sidecar--server))
         (tasks (reverse (plist-get (sidecar--ask server :subagent/list nil) :tasks))))
    (when (seq-empty-p tasks)
      (user-error "No tasks yet"))
    (let ((task (sidecar--choose "Task" tasks
                                 (lambda (each)
                                   (format "%s %s: %s" (plist-get each :state) (plist-get each :agent)
                                           (car (split-string (plist-get each :label) "\n")))))))
      (if (sidecar--running-p task)
          (when (y-or-n-p "It is still running.  Cancel it?")
            (sidecar--request server :subagent/cancel (list :taskId (plist-get task :taskId))))
        (sidecar--request server :subagent/check (list :taskId (plist-get task :taskId))
                          (lambda (ended) (sidecar--open-report server (plist-get ended :report))))))))

;;;###autoload
(defun sidecar-usage ()
  "Show what the agents have spent."
  (interactive)
  (sidecar--execute (sidecar--server) "sidecar.usage"))

(defun sidecar-stop ()
  "End this project's server.  The next command starts another."
  (interactive)
  (sidecar--stop (or (sidecar--server-at (sidecar--root-here)) (user-error "No server is running here"))))

(provide 'sidecar)
;;; sidecar.el ends here
